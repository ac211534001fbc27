// Between the values that a pattern covers and its leaves.
#include <algorithm>

#include "lowering/evaluator/arguments.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/pattern.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/builder.h"

namespace torchport {
namespace {

// A complex tensor is two leaves.
void add_leaf(const std::string& name, const TensorType& type, std::vector<Leaf>& leaves) {
  if (!is_complex(type.dtype)) return leaves.push_back({name, type});
  for (const char* part : {".real", ".imag"}) leaves.push_back({name + part, {component_of(type.dtype), type.shape}});
}

void give(Tensor x, Tensors& leaves) {
  leaves.push_back(real(x).as_number(false));
  if (is_complex(x.dtype())) leaves.push_back(imag(x).as_number(false));
}

Tensor take_leaf(DType dtype, std::span<const Tensor>& leaves) {
  const std::span<const Tensor> parts = std::exchange(leaves, leaves.subspan(is_complex(dtype) ? 2 : 1));
  return is_complex(dtype) ? make_complex(parts[0], parts[1]) : parts[0];
}

Size new_size(int64_t least) {
  return ir::Builder::current().new_symbol({std::max<int64_t>(least, 0), kCountRange.max});
}

}  // namespace

std::optional<int64_t> Pattern::ragged_axis() const {
  const auto open = std::ranges::find_if(sizes_, &Extent::is_open);
  return open == sizes_.end() ? std::nullopt : std::optional(open - sizes_.begin());
}

TensorType Pattern::smallest_type() const {
  TensorType type{dtype_};
  for (const Extent& size : sizes_) type.shape.push_back(size.exact.value_or(std::max<int64_t>(size.least, 0)));
  return type;
}

void Pattern::add_leaves(const std::string& name, std::vector<Leaf>& leaves) const {
  if (kind_ == Kind::kTensor || kind_ == Kind::kNumber) {
    TensorType type{dtype_};
    for (const Extent& size : sizes_) type.shape.push_back(size.exact ? *size.exact : new_size(size.least));
    add_leaf(name, type, leaves);
  } else if (kind_ == Kind::kOptional) {
    leaves.push_back({name + ".is_set", {kBool}});
    parts_[0].add_leaves(name, leaves);
  } else if (kind_ == Kind::kItems) {
    const std::vector<Value>& keys = std::get<Cell*>(value_)->contents.keys;
    for (size_t i = 0; i < parts_.size(); ++i) {
      const std::string key =
          i < keys.size() && keys[i].is<std::string_view>() ? from_value<std::string>(keys[i]) : std::to_string(i);
      parts_[i].add_leaves(name.empty() ? key : name + "." + key, leaves);
    }
  } else if (kind_ == Kind::kGrowing) {
    const std::optional<int64_t> axis = parts_[0].ragged_axis();
    const Shape item = parts_[0].smallest_type().shape;
    add_leaf(name, {parts_[0].dtype_, axis ? with_size(item, *axis, new_size(0)) : joined({new_size(0)}, item)},
             leaves);
    if (axis) leaves.push_back({name + ".offsets", {kInt64, {new_size(1)}}});
  }
}

void Pattern::pack(const Value& value, Tensors& leaves) {
  const size_t start = leaves.size();
  const bool is_unset = value.is<Unset>();
  try {
    if (kind_ != Kind::kLost) require_known(value);
    if (kind_ == Kind::kTensor || kind_ == Kind::kNumber) {
      give(is_unset ? full(smallest_type().shape, 1, dtype_) : from_value<Tensor>(value), leaves);
    } else if (kind_ == Kind::kOptional) {
      const auto* maybe = value.get_if<const Maybe*>();
      give(maybe != nullptr ? (*maybe)->is_present : Condition(!is_unset && !value.is<None>()), leaves);
      parts_[0].pack(maybe != nullptr ? (*maybe)->value : value.is<None>() ? Unset() : value, leaves);
    } else if (kind_ == Kind::kItems) {
      for (size_t i = 0; i < parts_.size(); ++i) parts_[i].pack(is_unset ? value : items_of(value)[i], leaves);
    } else if (kind_ == Kind::kGrowing) {
      pack_growing(value, leaves);
    }
  } catch (const LostValueUsed& used) {
    failure_ = used.lost;
    leaves.resize(start);
    pack(Unset(), leaves);
  }
}

void Pattern::pack_growing(const Value& value, Tensors& leaves) const {
  const Pattern& item = parts_[0];
  const Cell* cell = cell_of(value, Cell::Kind::kList);
  GrowingList list = GrowingList::empty(item.smallest_type(), item.ragged_axis(), item.kind_ == Kind::kNumber);
  if (cell != nullptr && cell->contents.whole.is<const GrowingList*>()) {
    list = std::get<const GrowingList*>(cell->contents.whole)->with_ragged_axis(item.ragged_axis());
  } else if (cell != nullptr) {
    for (const Value& next : cell->items()) list = list.appended(from_value<Tensor>(next));
  }
  give(list.data, leaves);
  if (list.ragged_axis) give(list.offsets, leaves);
}

Value Pattern::tied_to_sources(Cell* cell, Value value) const {
  for (Cell* source : sources_) entangle(*cell, *source);
  return value;
}

Value Pattern::unpack(std::span<const Tensor>& leaves) const {
  Memory& memory = Memory::current();
  Value value = kind_ == Kind::kUnset ? Unset() : value_;
  if (kind_ == Kind::kTensor) {
    View* view = make_view(take_leaf(dtype_, leaves), is_contiguous_ ? Layout() : Layout::unknown());
    value = tied_to_sources(view->storage, view);
  } else if (kind_ == Kind::kNumber) {
    const Tensor number = take_leaf(dtype_, leaves);
    value = dtype_ == kInt64 ? as_size(number, {.min = integer_.least}) : python_value(number.as_number());
  } else if (kind_ == Kind::kOptional) {
    const Condition is_present = as_condition(take_leaf(kBool, leaves));
    value = memory.heap.make(Maybe{is_present, parts_[0].unpack(leaves)});
  } else if (kind_ == Kind::kItems) {
    Cell* cell = memory.heap.make(*std::get<Cell*>(value_));
    cell->birth = memory.tick();
    for (const Pattern& part : parts_) cell->contents.items.push_back(part.unpack(leaves));
    value = tied_to_sources(cell, cell);
  } else if (kind_ == Kind::kGrowing) {
    const Pattern& item = parts_[0];
    GrowingList list{take_leaf(item.dtype_, leaves), item.ragged_axis(), {}, item.kind_ == Kind::kNumber};
    if (list.ragged_axis) list.offsets = take_leaf(kInt64, leaves);
    Cell* cell = memory.make(Cell::Kind::kList, {.whole = memory.heap.make(list)});
    value = item.tied_to_sources(cell, tied_to_sources(cell, cell));
  }
  return failure_ != nullptr ? failure_ : value;
}

}  // namespace torchport
