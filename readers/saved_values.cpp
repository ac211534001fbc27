#include "readers/saved_values.h"

#include <algorithm>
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
  require(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }), "an example input has a negative size");
  const TensorData zeros =
      TensorData::of(kUInt8, {}, Ints{0}).broadcast_to({(product(shape_of(shape)) * element_size(dtype)).constant()});
  return TensorData::contiguous(
      dtype, std::move(shape), computed_storage(zeros.byte_count(), [zeros](const Sink& sink) { zeros.stream(sink); }));
}

}  // namespace torchport
