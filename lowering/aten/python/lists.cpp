// Python's lists and tuples, where their length is known. Their items need not be.
#include <algorithm>
#include <cmath>

#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

using Items = std::vector<Value>;

Items& items_to_change(Cell* list) {
  list->items();
  return Memory::current().write(*list).items;
}

// A new list or tuple, whichever `model` is.
Value like(const Cell* model, Items items) {
  return list_or_tuple_of(std::move(items), model->kind == Cell::Kind::kTuple);
}

// The item at an index that is known only at run time.
Value picked(const Items& items, const Size& index) {
  Tensors choices;
  for (const Value& item : items) {
    require_known(item);
    require(item.is_number() || item.is<View*>(), "cannot pick {} by an index that is known only at run time",
            describe(item));
    choices.push_back(from_value<Tensor>(item).as_number(false));
    require(choices.back().type() == choices[0].type(),
            "cannot pick {} or {} by an index that is known only at run time", choices[0].type(),
            choices.back().type());
  }
  const Value result = python_value(take(stack(choices, 0), 0, index).as_number(items[0].is_number()));
  for (const Value& item : items)
    if (item.is<View*>()) entangle(*std::get<View*>(item)->storage, *std::get<View*>(result)->storage);
  return result;
}

Value item_at(Cell* list, const Size& index) {
  const Items& items = list->items();
  return index.is_constant() ? items[checked_index(index.constant(), items.size())] : picked(items, index);
}

Value pop(Cell* list, int64_t index) {
  Items& items = items_to_change(list);
  const auto place = items.begin() + checked_index(index, items.size());
  const Value item = *place;
  items.erase(place);
  return item;
}

Cell* extend(Cell* list, const Items& more) {
  checked_length(list->items().size() + more.size());
  std::ranges::copy(more, std::back_inserter(items_to_change(list)));
  return list;
}

Items repeated(const Items& items, int64_t times) {
  Items result(checked_length(Size(items.size()) * times));
  for (size_t i = 0; i < result.size(); ++i) result[i] = items[i % items.size()];
  return result;
}

Size count(const Items& items, const Value& wanted) {
  Size found = 0;
  for (const Value& item : items) found += equal_values(item, wanted).bit();
  return found;
}

Size index_of(const Items& items, const Value& wanted) {
  assume(count(items, wanted) > 0);
  Size index = 0;
  for (size_t i = items.size(); i-- > 0;) index = choose(equal_values(items[i], wanted), i, index);
  return index;
}

bool is_before(const Value& a, const Value& b) {
  if (a.is<std::string_view>()) return from_value<std::string_view>(a) < from_value<std::string_view>(b);
  if (cell_of(a, Cell::Kind::kTuple) != nullptr)
    return std::ranges::lexicographical_compare(items_of(a), items_of(b), is_before);
  if (a.is<Size>()) return (from_value<Size>(a) < from_value<Size>(b)).bit().constant() != 0;
  require(!std::isnan(from_value<double>(a)), "a list with a NaN has no order");
  return from_value<double>(a) < from_value<double>(b);
}

Items sorted(Items items, bool reverse) {
  std::ranges::sort(items, [&](const Value& a, const Value& b) { return reverse ? is_before(b, a) : is_before(a, b); });
  return items;
}

Value to_list(Tensor x) {
  if (x.rank() == 0) return python_value(x.as_number());
  if (x.rank() == 1 && !x.size(0).is_constant()) {
    const DType dtype = is_floating(x.dtype()) ? kFloat64 : is_integer(x.dtype()) ? kInt64 : x.dtype();
    return make_growing_list({.data = cast(x, dtype), .holds_numbers = true});
  }
  if (x.numel().is_constant()) checked_length(x.numel());
  Items items(checked_length(x.size(0)));
  for (size_t i = 0; i < items.size(); ++i) items[i] = to_list(select(x, 0, i));
  return make_list(std::move(items));
}

void lower_reading(Registry& lower) {
  lower("aten::len(t[] a) -> int", [](Cell* a) { return Size(a->items().size()); });
  lower("aten::__getitem__|select.t(t[] list, int idx) -> t", item_at);
  lower("aten::slice.t(t[] l, int? start=None, int? end=None, int step=1) -> t[]",
        [](Cell* list, optional<int64_t> start, optional<int64_t> end, int64_t step) {
          Items items;
          for (const int64_t place : sliced_places(list->items().size(), start, end, step))
            items.push_back(list->items()[place]);
          return like(list, std::move(items));
        });
  lower("aten::__contains__(t[] l, t item) -> bool",
        [](const Items& list, const Value& item) { return count(list, item) > 0; });
  lower("aten::count(t[] self, t el) -> int", count);
  lower("aten::index(t[] self, t el) -> int", index_of);
}

void lower_making(Registry& lower) {
  lower("aten::list|copy|Size(t[] self) -> t[]", [](const Items& self) { return self; });
  lower("aten::add.t(t[] a, t[] b) -> t[]",
        [](Cell* a, const Items& b) { return extend(std::get<Cell*>(like(a, a->items())), b); });
  lower("aten::mul.left_t(t[] l, int n) -> t[]", repeated);
  lower("aten::mul.right_(int n, t[] l) -> t[]", [](int64_t n, const Items& list) { return repeated(list, n); });
  lower("aten::sorted(t[] input) -> t[]", [](const Items& input) { return sorted(input, false); });
  lower("prim::rangelist(int n) -> int[]", [](int64_t n) { return sliced_places(checked_length(n), {}, {}, 1); });
  lower("prim::tolist(Tensor self) -> t[]", to_list);
}

void lower_changing(Registry& lower) {
  lower("aten::append(t[] self, t el) -> t[]", [](Cell* self, const Value& item) { return extend(self, {item}); });
  lower("aten::extend|add_.t(t[] self, t[] other) -> t[]", extend);
  lower("aten::mul_.t(t[] l, int n) -> t[]", [](Cell* list, int64_t n) {
    items_to_change(list) = repeated(list->items(), n);
    return list;
  });
  lower("aten::_set_item(t[] l, int idx, t el) -> t[]", [](Cell* list, int64_t index, const Value& item) {
    items_to_change(list)[checked_index(index, list->items().size())] = item;
    return list;
  });
  lower("aten::insert(t[] self, int idx, t el) -> ()", [](Cell* self, int64_t index, const Value& item) {
    Items& items = items_to_change(self);
    items.insert(items.begin() + SliceBounds(items.size(), index, {}).start.constant(), item);
  });
  lower("aten::pop(t[] self, int idx=-1) -> t", pop);
  lower("aten::Delete(t[] self, int idx) -> ()", [](Cell* self, int64_t index) { pop(self, index); });
  lower("aten::remove(t[] self, t el) -> ()",
        [](Cell* self, const Value& item) { pop(self, index_of(self->items(), item).constant()); });
  lower("aten::clear(t[] self) -> ()", [](Cell* self) { items_to_change(self).clear(); });
  lower("aten::reverse(t[] self) -> ()", [](Cell* self) { std::ranges::reverse(items_to_change(self)); });
  lower("aten::sort(t[] self, bool reverse=False) -> ()",
        [](Cell* self, bool reverse) { items_to_change(self) = sorted(self->items(), reverse); });
}

// Combines the numbers of a list from the left.
void lower_fold(Registry& lower, const char* name, Tensor (*combine)(Tensor, Tensor),
                optional<int64_t> of_nothing = {}) {
  lower(fmt::format("{}(number[] self) -> Scalar", name), [=](const Tensors& self) {
    require(of_nothing || !self.empty(), "the list is empty");
    Tensor result = of_nothing ? *of_nothing : self[0];
    for (const Tensor& item : self) result = combine(result, item);
    return result;
  });
}

void lower_folding(Registry& lower) {
  lower_fold(lower, "prim::min", minimum);
  lower_fold(lower, "prim::max", maximum);
  lower_fold(lower, "aten::sum", [](Tensor a, Tensor b) { return a + b; }, 0);
  lower("aten::any(number[] self) -> bool", [](const Items& self) { return count(self, false) < self.size(); });
  lower("aten::all(number[] self) -> bool", [](const Items& self) { return equal(count(self, false), 0); });
}

}  // namespace

void lower_lists(Registry& lower) {
  lower_reading(lower);
  lower_making(lower);
  lower_changing(lower);
  lower_folding(lower);
}

}  // namespace torchport
