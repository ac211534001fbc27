// Operations that decide at run time what happens.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Takes a bool scalar, and has a block for true and one for false. A size on which they differ is a new symbol.
struct If {
  static constexpr auto kName = "if";
  static constexpr auto kTraits = kHasEffects;
  TensorTypes results;

  Fields fields() { return {{"results", &results}}; }
  TensorTypes infer(Operands in) const;
};

/// Takes the most passes to make, whether to start, and the carried values. Its block goes from (index, carried...) to
/// (whether to go on, carried...). A size that changes is a new symbol in the parameters, and another in the results.
struct Loop {
  static constexpr auto kName = "loop";
  static constexpr auto kTraits = kHasEffects;
  TensorTypes results;
  int64_t stacked = 0;  // So many of the last results are not carried: each stacks what all of the passes gave.

  Fields fields() { return {{"results", &results}, {"stacked", &stacked}}; }
  TensorTypes infer(Operands in) const;
};

/// Gives its first operand, and fails unless the second, a bool scalar, is true.
struct Check {
  static constexpr auto kName = "check";
  static constexpr auto kTraits = kIsLinear;

  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
