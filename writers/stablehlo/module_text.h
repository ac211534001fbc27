// Prints a legalized graph as an MLIR module.
//
// Operators are in MLIR's generic form, which is alike for all of them and changes least between versions. Constants
// come first, each once however many blocks use it, and go to the sink piece by piece.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::stablehlo {

/// Gives the number of operators.
int64_t print_module(const ir::Graph& graph, const Sink& sink);

}  // namespace torchport::stablehlo
