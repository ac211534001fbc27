# What `cmake --install`, CPack and the Python wheel hold.

if(SKBUILD)
  install(TARGETS torchport DESTINATION torchport/bin)
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_custom_command(
  OUTPUT torchport.1 torchport.bash
  COMMAND torchport generate man > torchport.1
  COMMAND torchport generate bash > torchport.bash
  DEPENDS torchport)
add_custom_target(manual ALL DEPENDS torchport.1 torchport.bash)

install(TARGETS torchport)
install(FILES ${PROJECT_BINARY_DIR}/torchport.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/torchport.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME torchport)
if(TORCHPORT_INSTALL_CONVERT)
  install(PROGRAMS ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/convert TYPE BIN)
endif()

set(headers ${CMAKE_INSTALL_INCLUDEDIR}/torchport)
install(DIRECTORY graph lowering DESTINATION ${headers} FILES_MATCHING PATTERN *.h)
foreach(header convert.h operators.h version.h batch/batch.h inspect/inspect.h verify/matchers.h verify/verify.h)
  cmake_path(GET header PARENT_PATH folder)
  install(FILES converter/${header} DESTINATION ${headers}/converter/${folder})
endforeach()

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/torchport)
install(TARGETS torchport_graph torchport_readers torchport_lowering torchport_writers torchport_converter
        EXPORT torchport INCLUDES DESTINATION ${headers})
install(EXPORT torchport DESTINATION ${package} NAMESPACE torchport:: FILE torchport-targets.cmake)
write_basic_package_version_file(torchport-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/torchport-config.cmake ${PROJECT_BINARY_DIR}/torchport-config-version.cmake DESTINATION ${package})

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "torchport")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "The program, and a C++ library that needs the suggested packages.")
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libdeflate-dev, libfmt-dev, libonnx-dev, libprotobuf-dev, libzip-dev, pkgconf")
include(CPack)
