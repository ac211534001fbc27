// What can be done with a list whose length is known only at run time.
#include "lowering/aten/prelude.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

const GrowingList& growing(const Cell* list) { return *std::get<const GrowingList*>(list->contents.whole); }

// The list holds a copy of each item, so a later write to the item must not go unnoticed.
Value tied_to(Cell* list, Value item) {
  if (const auto* view = item.get_if<View*>()) entangle(*list, *(*view)->storage);
  return item;
}

Cell* append(Cell* list, const Value& item) {
  Memory& memory = Memory::current();
  const GrowingList* longer = memory.heap.make(growing(list).appended(from_value<Tensor>(item)));
  memory.write(*list).whole = longer;
  tied_to(list, item);
  return list;
}

Tensor stacked(const GrowingList& list) {
  if (!list.ragged_axis) return list.data;
  return move_axis(unflatten(list.data, *list.ragged_axis, {list.length(), -1}), *list.ragged_axis, 0);
}

}  // namespace

void lower_growing_lists(Registry& lower) {
  lower("aten::len(GrowingList self) -> int", [](Cell* self) { return growing(self).length(); });
  lower("aten::append(GrowingList self, t el) -> t[]", append);
  for (const char* name : {"extend", "add_"}) {
    lower(fmt::format("aten::{}(GrowingList self, t[] other) -> t[]", name),
          [](Cell* self, const std::vector<Value>& other) {
            for (const Value& item : other) append(self, item);
            return self;
          });
  }
  lower("aten::__getitem__(GrowingList self, int idx) -> t",
        [](Cell* self, const Size& index) { return tied_to(self, python_value(growing(self).at(index))); });
  lower("aten::stack(GrowingList tensors, int dim=0) -> Tensor",
        [](Cell* tensors, int64_t dim) { return move_axis(stacked(growing(tensors)), 0, dim); });
  for (const char* name : {"cat", "concat", "concatenate"}) {
    lower(fmt::format("aten::{}(GrowingList tensors, int dim=0) -> Tensor", name), [](Cell* tensors, int64_t dim) {
      const GrowingList& list = growing(tensors);
      const int64_t axis = wrap_axis(dim, list.item_type().rank());
      return (list.ragged_axis == axis ? list : GrowingList{stacked(list)}.with_ragged_axis(axis)).data;
    });
  }
  lower(
      "aten::tensor(GrowingList data, *, ScalarType? dtype=None, Device? device=None, bool requires_grad=False) -> "
      "Tensor",
      [](Cell* data, optional<DType> dtype) {
        const Tensor all = stacked(growing(data));
        return cast(all, dtype.value_or(all.dtype() == kFloat64 ? kFloat32 : all.dtype()));
      });
}

}  // namespace torchport
