// Writes the target IR as a StableHLO module, in MLIR's text.
//
// XLA compiles static shapes only. A module may still have `?` for a size, since its user first tells it the shapes of
// the inputs, and integer arithmetic on those is then folded away. So every size has to follow from them alone.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport {

/// Legalizes `graph`, which may add remarks to it, and refuses all that StableHLO cannot do. Gives the operator count.
int64_t write_stablehlo(ir::Graph& graph, const Sink& sink);

}  // namespace torchport
