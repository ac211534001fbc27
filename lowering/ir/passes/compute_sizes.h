// Turns size expressions into the arithmetic that computes them at run time.
#pragma once

#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/symbols.h"

namespace torchport::ir {

/// The same tensor, made from the values that define its symbols.
Tensor compute_sizes(const Sizes& sizes, const SymbolTable& symbols);

}  // namespace torchport::ir
