// Models that remember: what one call writes to the module, the next may read.
//
// Successive calls are the passes of a loop that the user runs, so state is found as a loop's carried values are. It
// becomes inputs and outputs. Two things that look like state are not: a cache, which a call would fill again in the
// same way, and a record that no result depends on.
#pragma once

#include "lowering/entry/outputs.h"

namespace torchport {

struct StateVariable {
  std::string name;
  Tensor input;
  Tensor next;
  Tensor saved;  // A constant expression.
};

struct StatefulCall {
  std::vector<Output> outputs;
  std::vector<StateVariable> state;
};

/// One call of the model on the given inputs, from whatever memory holds.
using ModelCall = std::function<std::vector<Output>(const Tensors& inputs)>;

/// Builds a call that is right whatever calls came before.
StatefulCall call_with_state(Evaluator& evaluator, const Tensors& inputs, const ModelCall& call);

/// The value of an expression of constants.
TensorData evaluate_constant(Tensor x);

}  // namespace torchport
