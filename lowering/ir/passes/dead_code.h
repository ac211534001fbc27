// Finds what a graph's results depend on, and removes the rest.
//
// A value depends on its node's operands, and also on whatever defines the symbols in its type and in the node's
// attributes. The results of an `If` and the carried values of a `Loop` live or die one by one.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// The graph's inputs always stay.
void remove_dead_code(Graph& graph);

/// For each of the body's parameters, whether any of `values` depends on it.
std::vector<bool> live_inputs(const Graph& graph, const Tensors& values);

}  // namespace torchport::ir
