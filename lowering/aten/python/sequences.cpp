#include "lowering/aten/python/sequences.h"

#include <algorithm>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

// Saved containers may hold themselves, or share their parts many times over, so their number is bounded.
struct Comparison {
  Condition values(const Value& a, const Value& b);
  Condition cells(const Cell& a, const Cell& b);
  int cells_left = 1000;
};

Condition Comparison::cells(const Cell& a, const Cell& b) {
  if (&a == &b) return true;
  require(--cells_left > 0, "these values are too large to compare");
  if (a.kind != b.kind || a.kind == Cell::Kind::kObject || a.items().size() != b.items().size()) return false;
  Condition all = true;
  for (size_t i = 0; i < a.items().size() && possibly(all); ++i) {
    const optional<size_t> place = a.kind == Cell::Kind::kDict ? b.find(a.contents.keys[i]) : i;
    all = place ? all & values(a.items()[i], b.items()[*place]) : false;
  }
  return all;
}

Condition Comparison::values(const Value& a, const Value& b) {
  require_known(a);
  require_known(b);
  if (const auto* maybe = a.get_if<const Maybe*>()) {
    const auto& [is_present, value] = **maybe;
    return Condition(choose(is_present, values(value, b).bit(), values(None(), b).bit()));
  }
  if (b.is<const Maybe*>()) return values(b, a);
  if (a.is<Size>() && b.is<Size>()) return equal(std::get<Size>(a), std::get<Size>(b));
  if (a.is<Cell*>() && b.is<Cell*>()) return cells(*std::get<Cell*>(a), *std::get<Cell*>(b));
  if ((a.is_number() || a.is<View*>()) && (b.is_number() || b.is<View*>())) {
    const Tensor left = from_value<Tensor>(a);
    return as_condition(left == from_value<Tensor>(b));
  }
  return identical(a, b);
}

}  // namespace

int64_t checked_index(int64_t index, size_t length) {
  const auto count = static_cast<int64_t>(length);
  require(-count <= index && index < count, "index {} is out of range for {} items", index, count);
  return index < 0 ? index + count : index;
}

Ints sliced_places(size_t length, optional<int64_t> start, optional<int64_t> end, int64_t step) {
  require(step != 0, "the step of a slice cannot be zero");
  const auto count = static_cast<int64_t>(length);
  const int64_t lowest = step > 0 ? 0 : -1;
  const int64_t highest = lowest + count;
  const auto bound = [&](optional<int64_t> given, int64_t missing) {
    if (!given || *given == Range().max) return missing;  // As old files spell None.
    return std::clamp(*given < 0 ? *given + count : *given, lowest, highest);
  };
  const int64_t stop = bound(end, step > 0 ? highest : lowest);
  Ints places;
  for (int64_t at = bound(start, step > 0 ? lowest : highest); step > 0 ? at < stop : at > stop;
       at += std::clamp(step, -count, count))
    places.push_back(at);
  return places;
}

size_t checked_length(const Size& length) {
  constexpr int64_t kLongest = 1 << 22;
  require(length.constant() <= kLongest, "a list or string of {} items is too long", length);
  return std::max<int64_t>(length.constant(), 0);
}

Condition equal_values(const Value& a, const Value& b) { return Comparison().values(a, b); }

}  // namespace torchport
