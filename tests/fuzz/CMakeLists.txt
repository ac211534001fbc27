# The weights writers are compiled in, so that the rest of their library need not be built with sanitizers.
file(GLOB weights_writers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/writers/weights/*.cpp)
add_executable(fuzzer fuzzer.cpp ${weights_writers})
target_link_libraries(fuzzer torchport_readers -fsanitize=fuzzer)
