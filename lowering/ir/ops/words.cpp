#include "lowering/ir/ops/words.h"

#include <unordered_set>

namespace torchport::ir {

TensorType LookUp::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].dtype() == kString && !words.empty(), "cannot look up {} in {} words", in[0].type(), words.size());
  return {kInt64, in[0].shape()};
}

Ints LookUp::distinct_ids() const {
  std::unordered_set<std::string_view> seen;
  Ints ids;
  for (int64_t id = 0; id < std::ssize(words); ++id)
    if (seen.insert(words[id]).second) ids.push_back(id);
  return ids;
}

TensorType Label::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].dtype() == kInt64, "{} cannot pick labels", in[0].type());
  return {kString, in[0].shape()};
}

}  // namespace torchport::ir
