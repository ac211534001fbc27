// Operations that make tensors from nothing, and that pass between tensors and sizes.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

struct Constant {
  static constexpr auto kName = "constant";
  TensorData data;
  std::string label;  // The weight's dotted path, if it has one. It is no part of the value.

  Fields fields() { return {{"data", &data}}; }
  TensorType infer(Operands in) const;
};

/// A small int64 or bool tensor whose elements, in row-major order, are size expressions.
struct Sizes {
  static constexpr auto kName = "sizes";
  Shape values;
  Ints shape;
  DType dtype = kInt64;

  Fields fields() { return {{"values", &values}, {"shape", &shape}, {"dtype", &dtype}}; }
  TensorType infer(Operands in) const;
};

/// Defines `symbol` as the value of an int64 scalar. It has no results.
struct AsSize {
  static constexpr auto kName = "as_size";
  Size symbol;

  Fields fields() { return {{"symbol", &symbol}}; }
  TensorTypes infer(Operands in) const;
};

/// Its operand, with other expressions for the same sizes. That defines any symbol among them that is new.
struct Relabel {
  static constexpr auto kName = "relabel";
  static constexpr auto kTraits = kIsLinear;
  Shape shape;

  Fields fields() { return {{"shape", &shape}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
};

/// 0, 1, 2, ... in int64.
struct Iota {
  static constexpr auto kName = "iota";
  Size count;

  Fields fields() { return {{"count", &count}}; }
  TensorType infer(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// Floats become integers by truncation, and anything but zero is true.
struct Cast {
  static constexpr auto kName = "cast";
  DType to = kFloat32;

  Fields fields() { return {{"to", &to}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// Whether every value of `from` is also one of `to`.
bool holds_exactly(DType to, DType from);

}  // namespace torchport::ir
