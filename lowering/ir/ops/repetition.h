// Operations that make a tensor larger with copies of its own elements.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Lays copies of its operand side by side. There is a count for each axis.
struct Tile {
  static constexpr auto kName = "tile";
  static constexpr auto kTraits = kIsLinear;
  Shape counts;

  Fields fields() { return {{"counts", &counts}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Pads its operand with its outermost elements, or with its mirror image in them. There is a width for each axis, and
/// none is negative. A mirror image is narrower than the axis.
struct Extend {
  static constexpr auto kName = "extend";
  static constexpr auto kTraits = kIsLinear;
  enum class Mode : uint8_t { kEdge, kReflect };
  Mode mode = Mode::kEdge;
  Shape before;
  Shape after;

  Fields fields() { return {{"mode", Choice(&mode, "edge reflect")}, {"before", &before}, {"after", &after}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
