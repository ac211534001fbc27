// A model's graph as a flat list of nodes, to be drawn.
//
// The best picture comes from the lowered graph: every value has a type, and Python's bookkeeping is gone. A model that
// does not lower is drawn as it was saved instead. Either way, the nodes of a branch or a loop come just before the
// node that has them, whose operands are their results.
#pragma once

#include "converter/inspect/sources.h"
#include "lowering/ir/graph.h"

namespace torchport {

/// What one aten operator was lowered to is one node.
std::vector<Inspection::Node> draw_lowered(const ir::Graph& graph, Sources& sources);

/// Calls are followed wherever the saved values say what is called.
std::vector<Inspection::Node> draw_saved(const Model& model, const aten::Function& method, Sources& sources);

/// As exact as the file has it, which may be empty.
std::string parameter_type(const aten::Function& function, size_t index);

/// Where a node stands among modules and blocks.
struct Scope {
  std::string path;
  std::string module;  // The path without the blocks.

  Scope of_module(std::string_view inner) const;
  Scope of_block(size_t index, size_t block_count) const;
};

}  // namespace torchport
