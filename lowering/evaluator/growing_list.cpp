#include "lowering/evaluator/growing_list.h"

#include "lowering/evaluator/arguments.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport {

GrowingList GrowingList::empty(const TensorType& item, std::optional<int64_t> ragged_axis, bool holds_numbers) {
  if (!ragged_axis) return {.data = zeros(joined({0}, item.shape), item.dtype), .holds_numbers = holds_numbers};
  return {zeros(with_size(item.shape, *ragged_axis, 0), item.dtype), ragged_axis, constant(Ints{0})};
}

TensorType GrowingList::item_type() const { return {data.dtype(), part_of(data.shape(), ragged_axis ? 0 : 1)}; }

GrowingList GrowingList::with_ragged_axis(std::optional<int64_t> axis) const {
  if (axis == ragged_axis) return *this;
  require(!ragged_axis, "the items of a list that grows at run time may differ in size along one axis only");
  return {flatten(move_axis(data, 0, *axis), *axis, *axis + 1), axis, iota(length() + 1) * data.size(*axis + 1)};
}

GrowingList GrowingList::appended(Tensor item) const { return followed_by({unsqueeze(item, 0)}); }

GrowingList GrowingList::followed_by(const GrowingList& other) const {
  const TensorType held = item_type();
  const TensorType given = other.item_type();
  require(held.dtype == given.dtype && held.rank() == given.rank(),
          "a list that grows at run time cannot hold both {} and {}", held, given);
  GrowingList list = *this;
  for (int64_t axis = 0; axis < held.rank(); ++axis)
    if (held.shape[axis] != given.shape[axis] || other.ragged_axis == axis) list = list.with_ragged_axis(axis);
  const GrowingList more = other.with_ragged_axis(list.ragged_axis);
  if (list.ragged_axis)
    list.offsets =
        concat({list.offsets, slice(more.offsets, 0, 1, more.length()) + list.data.size(*list.ragged_axis)}, 0);
  list.data = concat({list.data, more.data}, list.ragged_axis.value_or(0));
  return list;
}

Tensor GrowingList::at(const Size& index) const {
  if (!ragged_axis) return take(data, 0, index).as_number(holds_numbers);
  const Size place = choose(index < 0, index + length(), index);
  const Tensor start = take(offsets, 0, place);
  return slice(data, *ragged_axis, as_size(start, kCountRange),
               as_size(take(offsets, 0, place + 1) - start, kCountRange));
}

Cell* make_growing_list(GrowingList list) {
  Memory& memory = Memory::current();
  return memory.make(Cell::Kind::kList, {.whole = memory.heap.make(list)});
}

std::vector<Value> unpacked(const Value& sequence, size_t count) {
  Cell* cell = from_value<Cell*>(sequence);
  const auto* list = cell->contents.whole.get_if<const GrowingList*>();
  if (list == nullptr) return cell->items();
  assume(equal((*list)->length(), count));
  std::vector<Value> items;
  for (size_t i = 0; i < count; ++i) {
    items.push_back(python_value((*list)->at(i)));
    if (const auto* view = items.back().get_if<View*>()) entangle(*cell, *(*view)->storage);
  }
  return items;
}

Value python_value(Tensor x) {
  if (!x.is_number()) return make_view(x);
  if (x.dtype() == kBool) return as_condition(x);
  if (is_integer(x.dtype())) return as_size(x);
  const std::optional<double> real_part = known_number(real(x));
  if (!is_complex(x.dtype())) return real_part ? Value(*real_part) : Value(cast(x, kFloat64).as_number());
  return real_part && known_number(imag(x)) ? Value(Complex{*real_part, *known_number(imag(x))}) : Value(x);
}

}  // namespace torchport
