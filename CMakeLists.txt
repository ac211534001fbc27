cmake_minimum_required(VERSION 3.25)
project(torchport VERSION 0.1.1 DESCRIPTION "Converts saved PyTorch models, with no PyTorch or Python" LANGUAGES CXX)

option(TORCHPORT_TESTS "Build the unit tests" OFF)
option(TORCHPORT_INSTALL_CONVERT "Also install the program as `convert`, which is ImageMagick's name too" OFF)
option(TORCHPORT_FUZZER "Build the fuzzer, which needs Clang" OFF)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(Boost_USE_STATIC_LIBS ON)  # Each shared library adds to the time that the program takes to start.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -fno-semantic-interposition -ftree-vectorize)

find_package(PkgConfig REQUIRED)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)

# Most of a file's time in the compiler goes to the standard library, so presets that build everything compile each
# folder as one unit. Names that are private to a file must therefore differ within its folder.
function(torchport_group_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  foreach(source IN LISTS ARGN)
    cmake_path(RELATIVE_PATH source BASE_DIRECTORY ${PROJECT_SOURCE_DIR} OUTPUT_VARIABLE path)
    cmake_path(GET path PARENT_PATH folder)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
endfunction()

# Makes the sources under the current folder a library. It links only what it names, so an include that goes against
# the architecture does not link.
function(torchport_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
  list(FILTER sources EXCLUDE REGEX "/converter/cli/[^/]*$")
  add_library(torchport_${name} STATIC ${sources})
  torchport_group_by_folder(torchport_${name} ${sources})
  target_include_directories(torchport_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}>)
  target_link_libraries(torchport_${name} ${ARGN})
  target_compile_features(torchport_${name} INTERFACE cxx_std_20)
  set_target_properties(torchport_${name} PROPERTIES EXPORT_NAME ${name})
endfunction()

add_subdirectory(graph)
add_subdirectory(readers)
add_subdirectory(lowering)
add_subdirectory(writers)
add_subdirectory(converter)
include(cmake/install.cmake)

if(TORCHPORT_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(TORCHPORT_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
