// A list of tensors or numbers whose length is known only at run time.
//
// It is held as one tensor that grows, which every target can carry through a loop, and which `stack` and `cat` then
// have almost nothing to do to. Items of one shape are stacked on a new first axis. Items that differ along one axis
// are concatenated along it, and their offsets are kept.
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

struct GrowingList {
  Tensor data;
  std::optional<int64_t> ragged_axis;
  Tensor offsets;  // With a ragged axis: where each item starts, and where the last ends.
  bool holds_numbers = false;

  /// A list of no items yet, which would be of type `item`.
  static GrowingList empty(const TensorType& item, std::optional<int64_t> ragged_axis, bool holds_numbers);

  Size length() const { return ragged_axis ? offsets.size(0) - 1 : data.size(0); }
  /// Along a ragged axis, its size is that of all items together.
  TensorType item_type() const;
  GrowingList with_ragged_axis(std::optional<int64_t> axis) const;
  GrowingList appended(Tensor item) const;
  GrowingList followed_by(const GrowingList& other) const;
  Tensor at(const Size& index) const;
};

Cell* make_growing_list(GrowingList list);
/// The items of a list or tuple. If it is a growing list, it is assumed to have `count` of them.
std::vector<Value> unpacked(const Value& sequence, size_t count);

/// A tensor or a number of the IR, as the Python value that it is.
Value python_value(Tensor x);

}  // namespace torchport
