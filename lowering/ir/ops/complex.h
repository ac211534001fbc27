// Complex tensors, as pairs of real ones.
//
// No target needs complex numbers. Every complex value is made by a `MakeComplex` node, and whatever uses one reaches
// through that node to its parts, so that in the end nothing uses the node itself.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Takes the real and the imaginary part, of the same type.
struct MakeComplex {
  static constexpr auto kName = "complex";

  TensorType infer(Operands in) const;
};

/// If an operand is complex, the result of `op` on each part. Refuses an operation that is not linear.
std::optional<Tensor> apply_to_complex_parts(const Op& op, Operands in);

}  // namespace torchport::ir
