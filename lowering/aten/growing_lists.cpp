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

void share_items(Cell* list, const Cell* from) {
  for (Cell* held : std::vector(from->possible_aliases))
    if (held->kind == Cell::Kind::kStorage) entangle(*list, *held);
}

Cell* update(Cell* list, GrowingList now) {
  Memory& memory = Memory::current();
  memory.write(*list) = {.whole = memory.heap.make(now)};
  return list;
}

Cell* derived(const Cell* list, GrowingList contents) {
  Cell* made = make_growing_list(contents);
  share_items(made, list);
  return made;
}

Cell* append(Cell* list, const Value& item) {
  update(list, growing(list).appended(from_value<Tensor>(item)));
  tied_to(list, item);
  return list;
}

// Either may be an ordinary list, but not both.
Cell* extend(Cell* list, Cell* other) {
  if (!other->contents.whole.is<const GrowingList*>()) {
    for (const Value& item : other->items()) append(list, item);
    return list;
  }
  const GrowingList more = growing(other);
  if (!list->contents.whole.is<const GrowingList*>()) {
    const std::vector<Value> items = list->items();
    update(list, GrowingList::empty(more.item_type(), more.ragged_axis, more.holds_numbers));
    for (const Value& item : items) append(list, item);
  }
  share_items(list, other);
  return update(list, growing(list).followed_by(more));
}

Cell* concatenated(Cell* a, Cell* b) {
  Cell* copy = Memory::current().make(Cell::Kind::kList, a->contents);
  share_items(copy, a);
  return extend(copy, b);
}

// The list with `change` made to its items, stacked.
GrowingList with_rows(const Cell* list, const std::function<Tensor(Tensor)>& change) {
  GrowingList changed = growing(list);
  require(!changed.ragged_axis, "this does not convert for a list of unknown length whose items differ in size");
  changed.data = change(changed.data);
  return changed;
}

Tensor slice_rows(Tensor rows, optional<Size> start, optional<Size> end, int64_t step) {
  // Python's default bounds reach us as None or as the limit of int64.
  for (optional<Size>* bound : {&start, &end}) {
    if (*bound == Size(Range().max)) bound->reset();
    if (*bound && step < 0) **bound = -1 - **bound;
  }
  const SliceBounds bounds(rows.size(0), start, end, std::abs(step));
  return slice(step < 0 ? flip(rows, 0) : rows, 0, bounds.start, bounds.length, std::abs(step));
}

Tensor stacked(const Cell* cell) {
  const GrowingList& list = growing(cell);
  if (!list.ragged_axis) return list.data;
  return move_axis(unflatten(list.data, *list.ragged_axis, {list.length(), -1}), *list.ragged_axis, 0);
}

// Each item is followed, or on the `left` preceded, by as many rows of `value` as make it the longest.
Tensor padded(const Cell* cell, Tensor value, bool left) {
  if (growing(cell).ragged_axis != 0) return stacked(cell);
  const GrowingList& list = growing(cell);
  const Tensor starts = unsqueeze(slice(list.offsets, 0, 0, list.length()), 1);
  const Tensor ends = unsqueeze(slice(list.offsets, 0, 1, list.length()), 1);
  const Size longest = as_size(reduce_max(ends - starts, {0, 1}), kCountRange);
  const Tensor rows = iota(longest) + (left ? ends - longest : starts);
  return take(pad_axis(list.data, 0, 0, 1, value), 0, where((starts <= rows) & (rows < ends), rows, list.data.size(0)));
}

void insert(Cell* list, const Size& index, const Value& item) {
  const Size place = SliceBounds(growing(list).length(), {}, index, 1).length;
  append(list, item);
  update(list, with_rows(list, [&](Tensor rows) {
           const Tensor row = iota(rows.size(0));
           return take(rows, 0, where(row == place, rows.size(0) - 1, where(row < place, row, row - 1)));
         }));
}

Value item_at(Cell* list, const Size& index) { return tied_to(list, python_value(growing(list).at(index))); }

}  // namespace

void lower_growing_lists(Registry& lower) {
  lower("aten::len(GrowingList self) -> int", [](Cell* self) { return growing(self).length(); });
  lower("aten::append(GrowingList self, t el) -> t[]", append);
  lower("aten::insert(GrowingList self, int idx, t el) -> ()", insert);
  for (const char* lists : {"GrowingList self, t[] other", "t[] self, GrowingList other"}) {
    lower(fmt::format("aten::extend|add_({}) -> t[]", lists), extend);
    lower(fmt::format("aten::add({}) -> t[]", lists), concatenated);
  }
  lower("aten::list|copy(GrowingList self) -> t[]", [](Cell* self) { return derived(self, growing(self)); });
  lower("aten::__getitem__|select(GrowingList self, int idx) -> t", item_at);
  lower("aten::slice(GrowingList self, int? start=None, int? end=None, int step=1) -> t[]",
        [](Cell* self, const optional<Size>& start, const optional<Size>& end, int64_t step) {
          return derived(self, with_rows(self, [&](Tensor rows) { return slice_rows(rows, start, end, step); }));
        });
  lower("aten::reverse(GrowingList self) -> ()",
        [](Cell* self) { update(self, with_rows(self, [](Tensor rows) { return flip(rows, 0); })); });
  lower("aten::_set_item(GrowingList self, int idx, t el) -> t[]",
        [](Cell* self, const Size& index, const Value& item) {
          const Size place = choose(index < 0, index + growing(self).length(), index);
          const Tensor row = unsqueeze(from_value<Tensor>(tied_to(self, item)), 0);
          return update(self, with_rows(self, [&](Tensor rows) { return update_slice(rows, 0, place, row); }));
        });
  lower("aten::pop(GrowingList self, int idx=-1) -> t", [](Cell* self, int64_t index) {
    require(index == 0 || index == -1, "only the first or last item of a list of unknown length can be popped");
    Value item = item_at(self, index);
    update(self, with_rows(self, [&](Tensor rows) { return slice(rows, 0, index + 1, rows.size(0) - 1); }));
    return item;
  });

  lower("aten::stack(GrowingList tensors, int dim=0) -> Tensor",
        [](Cell* tensors, int64_t dim) { return move_axis(stacked(tensors), 0, dim); });
  lower("aten::cat|concat|concatenate(GrowingList tensors, int dim=0) -> Tensor", [](Cell* tensors, int64_t dim) {
    const GrowingList& list = growing(tensors);
    const int64_t axis = wrap_axis(dim, list.item_type().rank());
    return (list.ragged_axis == axis ? list : GrowingList{stacked(tensors)}.with_ragged_axis(axis)).data;
  });
  lower(
      "aten::pad_sequence(GrowingList sequences, bool batch_first=False, float padding_value=0.0, "
      "str padding_side='right') -> Tensor",
      [](Cell* sequences, bool batch_first, Tensor value, std::string_view side) {
        return move_axis(padded(sequences, value, side == "left"), 0, batch_first ? 0 : 1);
      });
  lower(
      "aten::tensor|as_tensor(GrowingList data, *, ScalarType? dtype=None, Device? device=None, bool "
      "requires_grad=False) -> Tensor",
      [](Cell* data, optional<DType> dtype) {
        const Tensor all = stacked(data);
        return cast(all, dtype.value_or(all.dtype() == kFloat64 ? kFloat32 : all.dtype()));
      });
}

}  // namespace torchport
