// What is known of a tensor before the model runs: its dtype, its rank, and an expression for each size.
#pragma once

#include <span>

#include "graph/dtype.h"
#include "graph/size.h"

namespace torchport {

using Shape = std::vector<Size>;
using Ints = std::vector<int64_t>;

struct TensorType {
  DType dtype = kFloat32;
  Shape shape;

  int64_t rank() const { return std::ssize(shape); }
  bool has_axis(int64_t axis) const { return 0 <= axis && axis < rank(); }
  friend bool operator==(const TensorType&, const TensorType&) = default;
};

Size product(std::span<const Size> sizes);
bool is_static(std::span<const Size> sizes);
/// The sizes as numbers; refuses if one is known only at run time.
Ints constants(std::span<const Size> sizes);
Shape shape_of(std::span<const int64_t> sizes);

/// The size of two axes broadcast together. It equates nothing: either may be 1 at run time.
Size broadcast(const Size& a, const Size& b);
Shape broadcast(const Shape& a, const Shape& b);

std::string to_string(const Shape& shape);
std::string to_string(const TensorType& type);
template <>
inline constexpr bool kHasText<Shape> = true;
template <>
inline constexpr bool kHasText<TensorType> = true;

}  // namespace torchport
