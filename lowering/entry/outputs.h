// Flattens what a method returns into named tensors.
#pragma once

#include "lowering/evaluator/evaluator.h"

namespace torchport {

struct Output {
  std::string name;  // Empty if it has none of its own.
  Tensor value;
  /// Set for a list of unknown length, whose items `value` holds.
  const GrowingList* list = nullptr;
};

/// Adds the tensors and numbers in `value`, in order, named by `name` and the keys and fields that lead to them.
/// What cannot be an output is reported to the evaluator.
void add_outputs(const Model& model, Evaluator& evaluator, const Value& value, const std::string& name,
                 std::vector<Output>& outputs);

}  // namespace torchport
