// What quantized embeddings share with plain ones.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// The sum of each run of `rows` that starts at one of `offsets`.
Tensor sum_bags(Tensor rows, Tensor offsets, bool include_last_offset);

}  // namespace torchport
