// Stores and computes in float16 where that is safe. Inputs and outputs keep their types.
//
// Float16 has three digits and ends at 65504, so nothing is narrowed unless it is listed. A layer with a weight starts
// a narrow stretch, and operations that cannot overflow by much continue it. Reductions, norms, softmax, attention and
// arithmetic on sizes stay in float32, as does any operation on a constant that does not fit, such as a mask's.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// Takes an optimized graph.
void narrow_to_float16(Graph& graph);

}  // namespace torchport::ir
