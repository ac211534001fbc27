// Operations that rearrange elements in a way that does not depend on any data.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Every size is spelled out: 0 means zero, and there is no -1.
struct Reshape {
  static constexpr auto kName = "reshape";
  static constexpr auto kTraits = kMovesData;
  Shape shape;

  Fields fields() { return {{"shape", &shape}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// Axis `i` of the result is axis `order[i]` of the operand.
struct Transpose {
  static constexpr auto kName = "transpose";
  static constexpr auto kTraits = kMovesData;
  Ints order;

  Fields fields() { return {{"order", &order}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// Repeats axes of size 1, and may add axes in front.
struct Broadcast {
  static constexpr auto kName = "broadcast";
  static constexpr auto kTraits = kMovesData;
  Shape shape;

  Fields fields() { return {{"shape", &shape}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// The positions `start + i * step` for `i` below `length`, which are all inside the axis. The step may be negative.
struct Slice {
  static constexpr auto kName = "slice";
  static constexpr auto kTraits = kMovesData;
  int64_t axis = 0;
  Size start;
  Size length;
  int64_t step = 1;

  Fields fields() { return {{"axis", &axis}, {"start", &start}, {"length", &length}, {"step", &step}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// The first operand, with the second in place of a slice of it. The step is positive.
struct UpdateSlice {
  static constexpr auto kName = "update_slice";
  static constexpr auto kTraits = kIsLinear;
  int64_t axis = 0;
  Size start;
  int64_t step = 1;

  Fields fields() { return {{"axis", &axis}, {"start", &start}, {"step", &step}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
  Tensor expand(Operands in) const;
};

/// Cuts its operand into parts. Only `group_slices` makes one, since slices simplify better.
struct Split {
  static constexpr auto kName = "split";
  int64_t axis = 0;
  Ints lengths;

  Fields fields() { return {{"axis", &axis}, {"lengths", &lengths}}; }
  TensorTypes infer(Operands in) const;
  Tensors expand(Operands in) const;
};

struct Concat {
  static constexpr auto kName = "concat";
  static constexpr auto kTraits = kMovesData;
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// Surrounds the first operand with the second, a scalar. There is a width for each axis, and none is negative.
struct Pad {
  static constexpr auto kName = "pad";
  static constexpr auto kTraits = kIsLinear;
  Shape before;
  Shape after;

  Fields fields() { return {{"before", &before}, {"after", &after}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
