// Quantized tensors: integers that stand for `(integer - zero_point) * scale`.
//
// As with complex ones, every quantized value is made by a marker node, and its users reach through that to its parts.
// A layer dequantizes, computes in floats and quantizes again, which runtimes recognize and fuse into integer kernels.
// A float32 scale and its zero point are scalars, or vectors along `axis`.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Takes the integers, the scale and the zero point.
struct MakeQuantized {
  static constexpr auto kName = "quantized";
  DType dtype = kQUInt8;
  int64_t axis = 0;

  Fields fields() { return {{"dtype", &dtype}, {"axis", &axis}}; }
  TensorType infer(Operands in) const;
};

/// Takes float32 values, a scale, and a zero point in the dtype of the result. It rounds to even, and saturates.
struct Quantize {
  static constexpr auto kName = "quantize";
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

/// The reverse. It never folds, so that weights stay small.
struct Dequantize {
  static constexpr auto kName = "dequantize";
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Multiplies bytes by a matrix of bytes, each less its zero point, in int32. The second may have one for each column.
struct IntegerMatMul {
  static constexpr auto kName = "integer_matmul";

  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
