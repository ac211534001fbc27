// How a pattern widens. pattern_leaves.cpp has the rest.
#include "lowering/evaluator/pattern.h"

#include <algorithm>

#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/builder.h"

namespace torchport {
namespace {

constexpr int kDeepestPattern = 32;

std::optional<TensorType> number_type(const Value& value) {
  if (value.is<Condition>()) return TensorType{kBool};
  if (value.is<Size>()) return TensorType{kInt64};
  if (const auto* number = value.get_if<Tensor>()) return number->type();
  return value.is_number() ? std::optional(TensorType{value.is<double>() ? kFloat64 : kComplex128}) : std::nullopt;
}

// A container's or a tensor's contents may be lost while the reference to it is not.
const Value& substance(const Value& value) {
  const Cell* cell = value.is<View*>()   ? std::get<View*>(value)->storage
                     : value.is<Cell*>() ? std::get<Cell*>(value)
                                         : nullptr;
  return cell != nullptr && cell->contents.whole.is<const Lost*>() ? cell->contents.whole : value;
}

void add_source(std::vector<Cell*>& sources, Cell* cell) {
  if (std::ranges::count(sources, cell) == 0) sources.push_back(cell);
}

}  // namespace

Boundary Boundary::here() { return {Memory::current().now(), ir::Builder::current().graph.symbol_count}; }

bool Boundary::encloses(const Size& size) const {
  return std::ranges::any_of(symbols_in(size), [&](const Size& symbol) {
    return input_sizes_vary || ir::is_newer_than(symbol, symbol_count);
  });
}

bool Boundary::encloses(const Value& value) const {
  if (const auto* size = value.get_if<Size>()) return encloses(*size);
  if (const auto* truth = value.get_if<Condition>()) return encloses(truth->bit());
  if (const auto* view = value.get_if<View*>()) return (*view)->birth >= birth;
  if (const auto* cell = value.get_if<Cell*>()) return (*cell)->birth >= birth;
  return value.is<Tensor>() || value.is<const Maybe*>();
}

bool Pattern::Extent::widen(const Size& size, const Boundary& boundary) {
  // Three steps down keep what simplification needs, and let a loop settle quickly.
  const int64_t floor = size.range().min >= 0 ? std::min<int64_t>(size.range().min, 1) : Range().min;
  const bool stays_exact = exact == size && !boundary.encloses(size);
  const bool changes = floor < least || (exact && !stays_exact);
  least = std::min(least, floor);
  if (!stays_exact) exact.reset();
  return changes;
}

bool Pattern::widen(const Value& value, const Boundary& boundary, int depth) {
  if (kind_ == Kind::kLost || value.is<Unset>() || (kind_ == Kind::kFixed && identical(value_, value))) return false;
  if (kind_ == Kind::kUnset && !boundary.encloses(value) && !value.is<const Lost*>()) {
    kind_ = Kind::kFixed;
    value_ = value;
    return true;
  }
  if (const auto* lost = substance(value).get_if<const Lost*>()) {
    if (!(*lost)->reason) return false;  // An early pass of a loop may fail where a later one does not.
    *this = {};
    kind_ = Kind::kLost;
    value_ = *lost;
    return true;
  }
  if (depth > kDeepestPattern) return lose(value, boundary);

  const bool was_none = kind_ == Kind::kFixed && value_.is<None>();
  if (kind_ != Kind::kOptional && (was_none || value.is<None>() || value.is<const Maybe*>())) {
    Pattern present = was_none ? Pattern() : std::move(*this);
    *this = {};
    kind_ = Kind::kOptional;
    parts_ = {std::move(present)};
    return true;
  }
  if (kind_ == Kind::kUnset || kind_ == Kind::kFixed) {
    const bool is_openable = value.is_number() || value.is<View*>() || value.is<Cell*>();
    if (!is_openable) return lose(value, boundary);
    open_like(value);
    return true;
  }

  if (kind_ == Kind::kOptional) {
    const auto* maybe = value.get_if<const Maybe*>();
    return !value.is<None>() && parts_[0].widen(maybe != nullptr ? (*maybe)->value : value, boundary, depth + 1);
  }
  if (const std::optional<TensorType> type = number_type(value);
      type && kind_ == Kind::kNumber && type->dtype == dtype_)
    return value.is<Size>() && integer_.widen(std::get<Size>(value), boundary);
  if (const auto* view = value.get_if<View*>(); view != nullptr && kind_ == Kind::kTensor) {
    if ((*view)->type.dtype != dtype_ || (*view)->type.shape.size() != sizes_.size()) return lose(value, boundary);
    add_source(sources_, (*view)->storage);
    const bool was_contiguous = std::exchange(is_contiguous_, is_contiguous_ && (*view)->layout.is_contiguous());
    return widen_leaf((*view)->type, boundary) || was_contiguous != is_contiguous_;
  }
  if (const auto* cell = value.get_if<Cell*>();
      cell != nullptr && value_.is<Cell*>() && std::get<Cell*>(value_)->kind == (*cell)->kind) {
    add_source(sources_, *cell);
    return kind_ == Kind::kItems ? widen_items(**cell, boundary, depth) : widen_growing(**cell, boundary);
  }
  return lose(value, boundary);
}

void Pattern::open_like(const Value& value) {
  *this = {};
  value_ = value;
  if (const auto* cell = value.get_if<Cell*>()) {
    // The keys as they are now, since the cell itself may be rolled back.
    Cell* example = Memory::current().make((*cell)->kind, {.keys = (*cell)->contents.keys});
    example->class_name = (*cell)->class_name;
    example->path = (*cell)->path;
    value_ = example;
    kind_ = Kind::kItems;
    parts_.resize((*cell)->contents.items.size());
    return;
  }
  const TensorType type = value.is<View*>() ? std::get<View*>(value)->type : *number_type(value);
  kind_ = value.is<View*>() ? Kind::kTensor : Kind::kNumber;
  dtype_ = type.dtype;
  for (const Size& size : type.shape) sizes_.push_back({size});
}

bool Pattern::widen_leaf(const TensorType& type, const Boundary& boundary) {
  bool changes = false;
  for (size_t axis = 0; axis < sizes_.size(); ++axis) changes |= sizes_[axis].widen(type.shape[axis], boundary);
  return changes;
}

bool Pattern::widen_items(Cell& cell, const Boundary& boundary, int depth) {
  const Cell& example = *std::get<Cell*>(value_);
  const Contents& contents = cell.contents;
  if (cell.kind == Cell::Kind::kList &&
      (contents.whole.is<const GrowingList*>() || contents.items.size() != parts_.size())) {
    kind_ = Kind::kGrowing;
    parts_.assign(1, Pattern());
    return true;
  }
  if (contents.items.size() != parts_.size() || cell.class_name != example.class_name ||
      !std::ranges::equal(contents.keys, example.contents.keys, identical))
    return lose(&cell, boundary);
  bool changes = false;
  for (size_t i = 0; i < parts_.size(); ++i) changes |= parts_[i].widen(contents.items[i], boundary, depth + 1);
  return changes;
}

bool Pattern::widen_growing(Cell& list, const Boundary& boundary) {
  std::vector<Value> items = list.contents.items;
  if (const auto* growing = list.contents.whole.get_if<const GrowingList*>()) {
    TensorType type = (*growing)->item_type();
    ir::Builder& builder = ir::Builder::current();
    if ((*growing)->ragged_axis) type.shape[*(*growing)->ragged_axis] = builder.new_symbol(kCountRange);
    const Tensor example = builder.new_value(type);
    items = {(*growing)->holds_numbers ? Value(example.as_number()) : Value(make_view(example))};
  }
  Pattern& item = parts_[0];
  bool changes = false;
  for (const Value& value : items) {
    if (item.kind_ == Kind::kUnset && (value.is_number() || value.is<View*>())) {
      item.open_like(value);
      changes = true;
    }
    changes |= item.widen(value, boundary);
    const bool is_leaf = item.kind_ == Kind::kTensor || item.kind_ == Kind::kNumber || item.kind_ == Kind::kUnset;
    if (!is_leaf || std::ranges::count_if(item.sizes_, &Extent::is_open) > 1) return lose(&list, boundary);
  }
  return changes;
}

bool Pattern::lose(const Value& value, const Boundary& boundary) {
  Error error("a value is {} on one path and {} on another, and which is taken is known only at run time",
              describe(value_), describe(value));
  if (describe(value_) == describe(value))
    error = Error("{} differs from one path to another in a way that tensors cannot express", describe(value));
  const ir::Origin& origin = ir::Builder::current().origin;
  *this = {};
  kind_ = Kind::kLost;
  is_mismatch_ = true;
  value_ = make_lost({ir::located(error, origin).diagnostics[0], 0, boundary.branch});
  return true;
}

bool Pattern::has_mismatch() const { return is_mismatch_ || std::ranges::any_of(parts_, &Pattern::has_mismatch); }

}  // namespace torchport
