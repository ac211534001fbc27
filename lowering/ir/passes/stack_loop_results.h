// A loop that appends to a tensor copies all of it on each pass, which takes quadratic time. Where the loop never reads
// that tensor, it can give just the item, for the runtime to stack.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// For a target that has `Loop::stacked`. It leaves dead code behind.
void stack_loop_results(Graph& graph);

}  // namespace torchport::ir
