// The higher-order operators of exported programs, as the branches and loops that they stand for.
#pragma once

#include "readers/emitter.h"

namespace torchport::exported {

struct HigherOrderCall {
  Emitter& out;
  /// Each is a list's items, or one value. A subgraph is the name of a function, which returns a tuple.
  std::vector<Operands> inputs;
  size_t result_count;
};

/// Emits a call and gives its results, flat.
using Expansion = Operands (*)(const HigherOrderCall&);
/// Null for a target that is not one of these.
Expansion find_expansion(std::string_view target);

}  // namespace torchport::exported
