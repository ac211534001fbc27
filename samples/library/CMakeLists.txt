cmake_minimum_required(VERSION 3.25)
project(to_onnx LANGUAGES CXX)

find_package(torchport REQUIRED)
add_executable(to_onnx to_onnx.cpp)
target_link_libraries(to_onnx torchport::converter)
