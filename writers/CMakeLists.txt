find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)

torchport_library(writers PUBLIC torchport_lowering onnx_proto PRIVATE PkgConfig::libdeflate)
set_source_files_properties(onnx/onnx_writer.cpp PROPERTIES COMPILE_DEFINITIONS TORCHPORT_VERSION="${PROJECT_VERSION}")
