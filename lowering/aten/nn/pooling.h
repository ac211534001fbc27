// The pooling that resizing shares: its mode `area` is adaptive pooling.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// Averages the last axes of `x` down, or up, to `counts` cells.
Tensor adaptive_average_pool(Tensor x, const Shape& counts);

}  // namespace torchport
