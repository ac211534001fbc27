// What an output records besides its computation: the version that wrote it, its guards, and the text entries that
// were saved beside the model, where people keep class names and configuration.
#pragma once

#include "graph/model.h"
#include "lowering/ir/graph.h"

namespace torchport {

/// Whether it is UTF-8 with no control characters but white space.
bool is_text(std::string text);

/// An entry that is left out gets a remark.
void add_metadata(const Model& model, ir::Graph& graph);

}  // namespace torchport
