cmake_minimum_required(VERSION 3.25)
project(samples LANGUAGES CXX)

find_package(torchport REQUIRED)
add_executable(to_onnx to_onnx.cpp)
target_link_libraries(to_onnx torchport::converter)

add_executable(own_operator own_operator.cpp)
target_link_libraries(own_operator torchport::converter torchport::lowering)
