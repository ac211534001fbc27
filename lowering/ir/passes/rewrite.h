// The one way in which passes change a graph: they build it again, node by node.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// Gives what replaces a node's results, built from its new `operands`, or nothing to leave the node as it is.
using Rule = std::function<std::optional<Tensors>(const Node& node, const Tensors& operands)>;

/// Applies `rule` to every node that has no blocks. A replacement keeps the node's origin and its result types.
/// Refusals are collected, each with its Python line, and thrown together at the end.
void rewrite(Graph& graph, const Rule& rule);

}  // namespace torchport::ir
