// The operations that appear only while a graph is being fitted to a target.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

struct Attribute {
  std::string name;
  std::variant<int64_t, double, std::string, Ints, std::vector<double>, std::vector<std::string>> value;
};
using Attributes = std::vector<Attribute>;

/// One of the target's own operators. The IR knows nothing of it but the types that it is said to give.
struct Native {
  static constexpr auto kName = "native";
  static constexpr auto kTraits = kHasEffects;
  std::string name;
  TensorTypes results;
  Attributes attributes;
  Ints omitted;  // Where optional inputs are left out between the operands.

  Fields fields() { return {{"omitted", &omitted}}; }
  TensorTypes infer(Operands /*in*/) const { return results; }
};

/// Measures its operand at run time: the sizes of `count` axes from `first`, as an int64 vector.
struct ShapeOf {
  static constexpr auto kName = "shape_of";
  int64_t first = 0;
  int64_t count = 0;

  Fields fields() { return {{"first", &first}, {"count", &count}}; }
  TensorType infer(Operands /*in*/) const { return {kInt64, {count}}; }
};

}  // namespace torchport::ir
