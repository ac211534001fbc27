// Operations between text and numbers, which put a model's vocabulary and its class names inside it.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// For each string, its first place among `words`, or else 0.
struct LookUp {
  static constexpr auto kName = "look_up";
  std::string name;  // Of the vocabulary.
  std::vector<std::string> words;

  Fields fields() { return {{"name", &name}, {"words", &words}}; }
  TensorType infer(Operands in) const;
  /// The places of the words that repeat no earlier one.
  Ints distinct_ids() const;
};

/// For each int64, the label at that place.
struct Label {
  static constexpr auto kName = "label";
  std::vector<std::string> labels;

  Fields fields() { return {{"labels", &labels}}; }
  TensorType infer(Operands in) const;
};

}  // namespace torchport::ir
