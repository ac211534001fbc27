// Scaled dot-product attention.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Takes queries, keys and values of [..., length, features], and perhaps a bias to add to the scores. What a query
/// gives when its bias hides every key is unspecified.
struct Attention {
  static constexpr auto kName = "attention";
  double scale = 1;
  bool is_causal = false;  // Query `i` sees the keys up to `i`.

  Fields fields() { return {{"scale", &scale}, {"is_causal", &is_causal}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
  /// How much of each value each query takes, in at least float32.
  Tensor weights(Operands in) const;
};

/// The bias that hides a key wherever `is_seen` is false.
Tensor bias_of(Tensor is_seen, DType dtype);
Tensor causal_bias(Tensor query, Tensor key);

}  // namespace torchport::ir
