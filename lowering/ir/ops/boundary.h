// Operations that hand something over to the runtime as it is. They have no expansion, so only some targets take them.
#pragma once

#include "lowering/ir/ops/native.h"

namespace torchport::ir {

/// Makes a graph's output a list: the rows of its operand, or its pieces along `axis` if a second gives their lengths.
/// The IR has no type for a list, so the result has the operand's, and nothing may use it.
struct AsList {
  static constexpr auto kName = "as_list";
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const {
    require_operands(in, 1, 2);
    return in[0].type();
  }
};

/// An operator of the user's own, for a plug-in of the runtime.
struct Custom {
  static constexpr auto kName = "custom";
  static constexpr auto kTraits = kHasEffects;
  std::string name;  // As `mylib::warp`.
  TensorTypes results;
  Attributes attributes;

  Fields fields() { return {{"name", &name}, {"results", &results}}; }
  TensorTypes infer(Operands /*in*/) const { return results; }
};

}  // namespace torchport::ir
