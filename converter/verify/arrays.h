// The values that go into and come out of a running model, and the files that record them.
#pragma once

#include "converter/verify/verify.h"
#include "graph/tensor_data.h"

namespace torchport {

struct Array {
  std::string name;
  TensorData data;                 // Of an array of text, only the dtype and the shape.
  std::vector<std::string> texts;  // In row-major order.
};

/// The arrays of a `.npz` file, in its order.
std::vector<Array> read_arrays(const std::filesystem::path& path);

/// A recorded array as a model has it: NumPy keeps bfloat16 and its kind as float32, and a model keeps complex numbers
/// as pairs of reals. Any other difference stays.
Array as_model_has_it(Array recorded, DType dtype);

Comparison compare(const Array& actual, const Array& expected, const Tolerance& tolerance);

}  // namespace torchport
