// Random tensors. They follow PyTorch's distributions, but never its sequence.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// These two are in float64 if `dtype` is, and otherwise in float32.
Tensor random_uniform(const Shape& shape, DType dtype = kFloat32);
Tensor random_normal(const Shape& shape, DType dtype = kFloat32);
/// Bools, each true with the `probability` that broadcasts to its place.
Tensor random_mask(const Shape& shape, Tensor probability);

}  // namespace torchport
