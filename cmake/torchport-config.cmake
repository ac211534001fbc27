# Defines `torchport::converter`. The libraries are static, so whoever links them also links what they use.
include(CMakeFindDependencyMacro)
find_dependency(fmt)
find_dependency(Threads)
find_dependency(Protobuf)
find_dependency(ONNX)
find_dependency(PkgConfig)
pkg_check_modules(libzip REQUIRED QUIET IMPORTED_TARGET libzip)
pkg_check_modules(libdeflate REQUIRED QUIET IMPORTED_TARGET libdeflate)

include(${CMAKE_CURRENT_LIST_DIR}/torchport-targets.cmake)
