pkg_check_modules(libzip REQUIRED IMPORTED_TARGET libzip)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)

torchport_library(readers PUBLIC torchport_graph PRIVATE PkgConfig::libzip PkgConfig::libdeflate)

find_package(FlatBuffers REQUIRED NAMES flatbuffers FlatBuffers Flatbuffers)
add_custom_command(
  OUTPUT module_generated.h
  COMMAND flatbuffers::flatc --cpp --scoped-enums ${CMAKE_CURRENT_SOURCE_DIR}/mobile/module.fbs
  DEPENDS mobile/module.fbs)
target_sources(torchport_readers PRIVATE module_generated.h)
target_include_directories(torchport_readers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}
                           $<TARGET_PROPERTY:flatbuffers::flatbuffers,INTERFACE_INCLUDE_DIRECTORIES>)
