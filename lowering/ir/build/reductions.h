// Reductions over exactly the given axes, so that none at all leaves the tensor as it is. The dtype never changes.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

inline constexpr bool kKeepDims = true;

Tensor reduce_sum(Tensor x, const Ints& axes, bool keep_dims = false);
Tensor reduce_mean(Tensor x, const Ints& axes, bool keep_dims = false);
Tensor reduce_product(Tensor x, const Ints& axes, bool keep_dims = false);
/// These two may or may not notice a NaN.
Tensor reduce_max(Tensor x, const Ints& axes, bool keep_dims = false);
Tensor reduce_min(Tensor x, const Ints& axes, bool keep_dims = false);
/// These two give bools.
Tensor reduce_any(Tensor x, const Ints& axes, bool keep_dims = false);
Tensor reduce_all(Tensor x, const Ints& axes, bool keep_dims = false);

/// `torch.matmul`: vectors are allowed, and leading axes broadcast.
Tensor matmul(Tensor a, Tensor b);

}  // namespace torchport
