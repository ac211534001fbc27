// Makes tensors from what is known, and finds out what is known of a tensor.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
inline constexpr int64_t kMostSizesInTensor = 64;

Tensor constant(const TensorData& data, std::string label = "");
/// Vectors.
Tensor constant(const Ints& values);
Tensor constant(const std::vector<double>& values, DType dtype);
Tensor tensor_of_sizes(const Shape& values);
Tensor tensor_of_sizes(Shape values, const Ints& shape, DType dtype = kInt64);
/// 0, 1, ... up to `count`.
Tensor iota(const Size& count, DType dtype = kInt64);
Tensor full(const Shape& shape, Tensor scalar, DType dtype);
inline Tensor zeros(const Shape& shape, DType dtype) { return full(shape, 0, dtype); }
inline Tensor full_like(Tensor x, Tensor scalar) { return full(x.shape(), scalar, x.dtype()); }

const TensorData* known_data(Tensor x);
/// The value of every element, if that is known and the same.
std::optional<double> known_number(Tensor x);
/// The elements of a small integer or bool tensor, if each is a number or a size expression.
std::optional<Shape> known_sizes(Tensor x);
/// The scalar that `x` repeats, if it is a broadcast of one.
std::optional<Tensor> repeated_scalar(Tensor x);

/// The one element of `x`, truncated. It is a new symbol within `range` where nothing simpler is known.
Size as_size(Tensor x, Range range = {});
Condition as_condition(Tensor x);
/// A new symbol, for the size of a result that depends on data. Asking again about the same `source` gives the same
/// one.
Size unknown_size(std::optional<Tensor> source = std::nullopt);

}  // namespace torchport
