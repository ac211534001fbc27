// Words in, labels out: a server sends strings and gets a class's name, and needs no copy of either list.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// Makes an input of ids take words. Each gets its place in `words`, and one that is not there gets 0.
void take_words(Graph& graph, const std::string& input, const std::vector<std::string>& words);

/// Adds the output `OUTPUT.label` at `place`, which names the best class along the last axis of `output`.
void give_labels(Graph& graph, const std::string& output, const std::vector<std::string>& labels, size_t place);

}  // namespace torchport::ir
