// The steps that converting a model shares with inspecting it.
#pragma once

#include "converter/convert.h"
#include "graph/model.h"
#include "lowering/ir/tensor.h"

namespace torchport {

/// Refuses a checkpoint, and says how to save its graph.
void require_graph(const Model& model);

/// Why `attempt` fails. Empty if it does not.
std::vector<Diagnostic> refusal_of(const std::function<void()>& attempt);
std::vector<Summary::Port> ports(const std::vector<std::string>& names, const Tensors& values);

}  // namespace torchport
