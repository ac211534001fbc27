// Run-time loops, for the few operators and expansions that have no closed form.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// One pass of a loop: from its index and the carried values to the next ones, which have the same types.
using LoopBody = std::function<Tensors(const Size& index, const Tensors& carried)>;

/// Runs `body` `count` times. A count that is known and small leaves no loop in the graph.
Tensors repeat(const Size& count, Tensors carried, const LoopBody& body);
/// The same, but it stops early once `go_on`, which gives a bool scalar, is false of the carried values.
Tensors repeat_while(const Size& most, const std::function<Tensor(const Tensors&)>& go_on, Tensors carried,
                     const LoopBody& body);

}  // namespace torchport
