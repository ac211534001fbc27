// Running totals along an axis. The dtype never changes.
//
// Targets have only the running sum. Any other is built in strides: each element is combined with the one ..., 4, 2, 1
// places before it, so that an axis of n takes log n steps over the whole tensor.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// 0, 1, ... along `axis`, shaped to broadcast with `x`.
Tensor positions_along(Tensor x, int64_t axis);
/// Each element less the one before it, so one fewer.
Tensor differences(Tensor x, int64_t axis);

Tensor cumsum(Tensor x, int64_t axis);
/// `combine` must be associative and commutative.
Tensor scan(Tensor x, int64_t axis, Tensor (*combine)(Tensor, Tensor));

/// 1, 2, 4, ... as far as int64 goes.
Tensor powers_of_two();
/// How many times `count` can be halved before it is 0.
Size bit_length(const Size& count);
/// Runs `body` with each power of two below `limit`, from the largest down to 1.
Tensor repeat_halving(const Size& limit, Tensor carried,
                      const std::function<Tensor(Tensor step, Tensor carried)>& body);

}  // namespace torchport
