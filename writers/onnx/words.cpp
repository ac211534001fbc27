// The ONNX forms of the operations between words and numbers.
#include "lowering/ir/ops/words.h"

#include <numeric>

#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

constexpr auto kEncoder = "ai.onnx.ml::LabelEncoder";

Tensors look_up_node(const ir::LookUp& op, const Site& at) {
  const Ints ids = op.distinct_ids();
  std::vector<std::string> words;
  for (const int64_t id : ids) words.push_back(op.words[id]);
  return at.node(kEncoder, at.in, {{"keys_strings", words}, {"values_int64s", ids}, {"default_int64", 0}});
}

Tensors label_node(const ir::Label& op, const Site& at) {
  Ints ids(op.labels.size());
  std::iota(ids.begin(), ids.end(), 0);
  return at.node(kEncoder, at.in, {{"keys_int64s", ids}, {"values_strings", op.labels}});
}

}  // namespace

void add_word_forms(Target& target) {
  target.add<ir::LookUp>({{kString}}, look_up_node);
  target.add<ir::Label>({{kInt64}}, label_node);
}

}  // namespace torchport::onnx
