// Fits a graph to a target.
//
// Each node becomes the first of these that exists, and what that makes is legalized in its turn:
//
//   1. one of the target's forms
//   2. the same operation in a wider dtype that holds every value
//   3. its expansion
//   4. for float64, the same operation in float32, with a remark
#pragma once

#include "lowering/ir/graph.h"
#include "lowering/ir/passes/target.h"

namespace torchport::ir {

/// Leaves only `native`, `constant`, `relabel`, `if` and `loop`. Otherwise it refuses all that has no form, calling the
/// target by `title`, and leaves the graph as it was.
void legalize(Graph& graph, const Target& target, int version, std::string_view title);

/// Replaces each composite with its expansion, as if no target had it.
void expand_composites(Graph& graph);

}  // namespace torchport::ir
