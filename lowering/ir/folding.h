// Computes at conversion time what is cheap and does not depend on the inputs' values.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// The result as a constant or a tensor of sizes, if it is small and the operands are such too. Large weights are left
/// to `fold_weights`, which can see whether folding would store one twice.
std::optional<Tensor> fold_if_small(const Op& op, Operands in, const TensorType& out);

}  // namespace torchport::ir
