// A value of the target IR, as lowerings hold it.
//
// A `Tensor` is only a handle. Functions on it add nodes to the graph that the thread is building, so that a lowering
// reads like its formula. A number converts to one and is marked as such, which makes it take its neighbour's dtype.
#pragma once

#include <concepts>

#include "graph/error.h"
#include "graph/tensor_data.h"

namespace torchport {
namespace ir {

struct Value {
  TensorType type;
  const struct Node* producer = nullptr;  // None for a block's parameter.
  size_t id = 0;                          // See `Graph::id_count`.
};

}  // namespace ir

class Tensor {
 public:
  Tensor() = default;
  explicit Tensor(const ir::Value* value, bool is_number = false) : value_(value), is_number_(is_number) {}
  // NOLINTBEGIN(google-explicit-constructor)
  Tensor(std::floating_point auto number) : Tensor(of_float(number)) {}
  template <std::integral T>
  Tensor(T number) : Tensor(of_integer(std::same_as<T, bool> ? kBool : kInt64, static_cast<int64_t>(number))) {}
  Tensor(const Size& number);
  Tensor(const Condition& truth);
  // NOLINTEND(google-explicit-constructor)

  const TensorType& type() const { return value_->type; }
  DType dtype() const { return type().dtype; }
  const Shape& shape() const { return type().shape; }
  int64_t rank() const { return type().rank(); }
  Size numel() const { return product(shape()); }
  /// Checks `dim` and counts it from the front. As in PyTorch, rank 0 allows 0 and -1.
  int64_t axis(int64_t dim) const;
  Size size(int64_t dim) const;

  /// Whether this is a Python number: rank 0, in bool, int64 or float64, and weakest in type promotion.
  bool is_number() const { return is_number_; }
  Tensor as_number(bool is_number = true) const { return Tensor(value_, is_number); }

  /// Compare these to ask whether two handles are one value; `==` compares elements.
  const ir::Value* value() const { return value_; }

 private:
  static Tensor of_float(double number);
  static Tensor of_integer(DType dtype, int64_t number);

  const ir::Value* value_ = nullptr;
  bool is_number_ = false;
};

using Tensors = std::vector<Tensor>;

/// `dim` as one of `count` positions, counted from the back if it is negative.
int64_t wrap_axis(int64_t dim, int64_t count);

/// The size that `a` and `b` must both be. Use it only where the operation fails by itself if they differ.
Size unify(const Size& a, const Size& b);
Shape unify(const Shape& a, const Shape& b);
/// Relies on `condition`. The user is told, and the converted model fails if it is false.
void assume(const Condition& condition);
/// Adds a line to the summary, once.
void remark(std::string text);

}  // namespace torchport
