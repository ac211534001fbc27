find_package(Boost CONFIG REQUIRED COMPONENTS program_options)
find_package(nlohmann_json REQUIRED)

torchport_library(converter PUBLIC torchport_graph PRIVATE torchport_readers torchport_lowering torchport_writers
                  $<BUILD_INTERFACE:nlohmann_json::nlohmann_json> Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES COMPILE_DEFINITIONS TORCHPORT_VERSION="${PROJECT_VERSION}")
include(inspect/page.cmake)

file(GLOB command_line CONFIGURE_DEPENDS cli/*.cpp)
add_executable(torchport ${command_line})
torchport_group_by_folder(torchport ${command_line})
target_link_libraries(torchport PRIVATE torchport_converter Boost::program_options)
if(NOT CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")  # The sanitizers bring their own allocator.
  find_package(mimalloc REQUIRED)
  target_link_libraries(torchport PRIVATE mimalloc)  # A fifth of a conversion would be spent in the C library's.
endif()
add_custom_command(TARGET torchport POST_BUILD
                   COMMAND ${CMAKE_COMMAND} -E create_symlink torchport ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/convert)
