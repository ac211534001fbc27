#include "readers/saved_values.h"

#include <unordered_set>

#include "graph/error.h"

namespace torchport {

void visit_values(Datum& root, const std::function<void(Datum&)>& visit) {
  std::unordered_set<const void*> seen;
  std::vector<Datum*> pending{&root};
  while (!pending.empty()) {
    Datum& value = *pending.back();
    pending.pop_back();
    visit(value);
    if (const auto* sequence = value.get_if<Sequence*>(); sequence != nullptr && seen.insert(*sequence).second)
      for (Datum& item : (*sequence)->items) pending.push_back(&item);
    if (const auto* mapping = value.get_if<Mapping*>(); mapping != nullptr && seen.insert(*mapping).second)
      for (auto& [key, item] : (*mapping)->items) pending.push_back(&item);
    if (const auto* object = value.get_if<Instance*>(); object != nullptr && seen.insert(*object).second)
      if ((*object)->state) pending.push_back(&*(*object)->state);
  }
}

const Datum* find_attribute(const Instance& object, std::string_view name) {
  const auto* attributes = object.state ? object.state->get_if<Mapping*>() : nullptr;
  return attributes != nullptr ? (*attributes)->find(name) : nullptr;
}

TensorData example_tensor(DType dtype, Ints shape) {
  const auto absent = computed_storage(std::numeric_limits<int64_t>::max(),
                                       [](const Sink&) { refuse("the file lacks the values of its example inputs"); });
  return TensorData::contiguous(dtype, std::move(shape), absent);
}

}  // namespace torchport
