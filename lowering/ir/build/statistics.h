// Reductions that are more than a sum. Unlike those of reductions.h, they all treat NaN as PyTorch does.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

enum class Extreme : uint8_t { kLargest, kSmallest };
using enum Extreme;

/// NaN is more extreme than any number.
Tensor extreme(Extreme which, Tensor x, const Ints& axes, bool keep_dims = false);
/// The position of the first element that is the `extreme`.
Tensor arg_extreme(Extreme which, Tensor x, int64_t axis, bool keep_dims = false);

Tensor softmax(Tensor x, int64_t axis);
Tensor log_softmax(Tensor x, int64_t axis);
/// Gives zeros, not NaN, where a whole run is minus infinity.
Tensor safe_softmax(Tensor x, int64_t axis);
Tensor log_sum_exp(Tensor x, const Ints& axes, bool keep_dims = false);

/// Divides by the count less `correction`.
Tensor variance(Tensor x, const Ints& axes, Tensor correction, bool keep_dims = false);
/// The p-norm, where `p` may also be 0, negative or infinite.
Tensor vector_norm(Tensor x, double p, const Ints& axes, bool keep_dims = false);

/// The axes that PyTorch reduces when it is given `dims`: all of them, if that is missing or empty.
Ints axes_meant(Tensor x, const std::optional<Ints>& dims);
/// `x` without the `axes`, which have size 1, unless it is to keep them.
Tensor drop_axes(Tensor x, const Ints& axes, bool keep_dims);

}  // namespace torchport
