// Padding, for the operators of other families that begin with it.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// `torch.nn.functional.pad`.
Tensor pad_in_mode(Tensor x, const Shape& pairs, std::string_view mode, std::optional<Tensor> value);

}  // namespace torchport
