// The Caffe2 forms of the operations between words and numbers.
#include "lowering/ir/ops/words.h"

#include "lowering/ir/build/shapes.h"
#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {
namespace {

// An index numbers its entries from 1, and gives 0 for any other word. It can be neither empty nor have a repeat, so
// places without a word of their own hold bytes that no text has.
Tensors look_up_node(const ir::LookUp& op, const Site& at) {
  std::vector<std::string> entries(std::max<size_t>(op.words.size() - 1, 1));
  for (size_t i = 0; i < entries.size(); ++i) entries[i] = "\xff" + std::to_string(i);
  for (const int64_t id : op.distinct_ids())
    if (id > 0) entries[id - 1] = op.words[id];
  const Tensor index = native(kIndex, {}, {kString}, {{"name", op.name + "_index"}, {"words", entries}});
  return at.node("IndexGet", {index, at.in[0]});
}

Tensors label_node(const ir::Label& op, const Site& at) {
  const Ints shape{std::ssize(op.labels)};
  const ir::Attributes arguments{{"shape", shape}, {"values", op.labels}};
  return {take(native("GivenTensorStringFill", {}, {kString, shape_of(shape)}, arguments), 0, at.in[0])};
}

}  // namespace

void add_word_forms(Target& target) {
  target.add<ir::LookUp>({{kString}}, look_up_node);
  target.add<ir::Label>({{kInt64}}, label_node);
}

}  // namespace torchport::caffe2
