// Operations that combine many elements into one.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// On numbers, not bools. `kMax` and `kMin` need at least one element, and may or may not notice a NaN.
struct Reduce {
  static constexpr auto kName = "reduce";
  enum class By : uint8_t { kSum, kProduct, kMax, kMin, kMean };
  By by = By::kSum;
  Ints axes;  // Ascending.
  bool keep_dims = false;

  Fields fields() {
    return {{"by", Choice(&by, "sum product max min mean")}, {"axes", &axes}, {"keep_dims", &keep_dims}};
  }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
  Tensors expand(Operands in) const;
};

/// Multiplies the last two axes of operands of rank 2 or more, and broadcasts the rest.
struct MatMul {
  static constexpr auto kName = "matmul";

  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
};

}  // namespace torchport::ir
