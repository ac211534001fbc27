// Whether a model converts to each target.
//
// The only sure way to know is to convert it. A writer refuses before it writes anything, so each is run as far as its
// first byte, which is before it has read a weight.
#pragma once

#include "converter/inspect/inspect.h"
#include "graph/model.h"
#include "lowering/ir/graph.h"

namespace torchport {

/// The `graph` is used only if it has no `blockers`. The `faults` block every target.
std::vector<Inspection::Verdict> judge_targets(const Model& model, const ir::Graph& graph,
                                               const std::vector<Diagnostic>& blockers,
                                               const std::vector<Diagnostic>& faults, const ConvertOptions& options);

}  // namespace torchport
