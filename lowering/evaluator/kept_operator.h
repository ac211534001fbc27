// Passes a user's own operator through as one node.
#pragma once

#include "graph/aten.h"
#include "lowering/evaluator/dispatch.h"

namespace torchport {

/// Tensors become its operands and other arguments its attributes. The types of its results must be on record.
Value keep_operator(const Call& call, const aten::Function& function, const aten::Node& node);

}  // namespace torchport
