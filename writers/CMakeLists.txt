find_package(Protobuf REQUIRED)
find_package(ONNX REQUIRED)
pkg_check_modules(libdeflate REQUIRED IMPORTED_TARGET libdeflate)

torchport_library(writers PUBLIC torchport_lowering onnx_proto PRIVATE PkgConfig::libdeflate)
set_source_files_properties(onnx/onnx_writer.cpp PROPERTIES COMPILE_DEFINITIONS TORCHPORT_VERSION="${PROJECT_VERSION}")

add_custom_command(
  OUTPUT caffe2.pb.cc caffe2.pb.h
  COMMAND protobuf::protoc --cpp_out=. -I${CMAKE_CURRENT_SOURCE_DIR}/caffe2 caffe2.proto
  DEPENDS caffe2/caffe2.proto)
target_sources(torchport_writers PRIVATE caffe2.pb.cc caffe2.pb.h)
target_include_directories(torchport_writers SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
