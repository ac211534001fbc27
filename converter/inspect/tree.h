// A model's saved values as a tree of modules, containers, tensors and plain attributes.
//
// What is saved is really a graph, which may have cycles. So a container is opened only where it is first met.
#pragma once

#include "converter/inspect/tensors.h"

namespace torchport {

/// Marks the parameters among the `tensors`, and adds those that have no place in a `state_dict()`.
Inspection::Item grow_tree(const Model& model, TensorList& tensors);

/// A value in a few words, for which no tensor is read.
std::string brief_text(const Datum& value);

/// Two paths, with a dot between them unless one is empty.
std::string dotted(std::string_view outer, std::string_view inner);

}  // namespace torchport
