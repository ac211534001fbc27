#include "lowering/evaluator/value.h"

#include <array>
#include <bit>
#include <unordered_map>

#include "lowering/evaluator/view.h"

namespace torchport {

/// Where each of the first `count` keys is. Whoever removes a key drops the index.
struct KeyIndex {
  std::unordered_multimap<size_t, size_t> places;
  size_t count = 0;
};

namespace {

size_t hash_key(const Value& key) {
  if (const auto* text = key.get_if<std::string_view>()) return std::hash<std::string_view>()(*text);
  if (const auto* number = key.get_if<Size>()) return number->constant();
  if (const auto* truth = key.get_if<Condition>()) return truth->bit().constant();
  require_known(key);
  require(key.is<double>() || key.is<View*>(), "the key of a dict cannot be {}", describe(key));
  return 0;
}

}  // namespace

Value::Value() = default;
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

const std::vector<Value>& Cell::items() const {
  require_known(contents.whole);
  if (contents.whole.is<const GrowingList*>()) {
    throw Error("this does not convert for a list whose length is known only at run time")
        .help("`torch.stack`, `torch.cat`, `len`, `append` and indexing do");
  }
  return contents.items;
}

std::optional<size_t> Cell::find(const Value& key) const {
  const size_t count = items().size();
  if (!index) index = std::make_shared<KeyIndex>();
  for (; index->count < count; ++index->count)
    index->places.emplace(hash_key(contents.keys[index->count]), index->count);
  for (auto [next, end] = index->places.equal_range(hash_key(key)); next != end; ++next)
    if (identical(contents.keys[next->second], key)) return next->second;
  return std::nullopt;
}

Cell* cell_of(const Value& value, Cell::Kind kind) {
  const auto* cell = value.get_if<Cell*>();
  return cell != nullptr && (*cell)->kind == kind ? *cell : nullptr;
}

bool identical(const Value& a, const Value& b) {
  const auto same = [&]<class T>(const T& x) {
    [[maybe_unused]] const T& y = std::get<T>(b);
    if constexpr (std::is_same_v<T, Tensor>) return x.value() == y.value();
    else if constexpr (std::is_same_v<T, double>) return std::bit_cast<uint64_t>(x) == std::bit_cast<uint64_t>(y);
    else if constexpr (std::is_same_v<T, Unset>) return true;
    else return x == y;
  };
  return a.index() == b.index() && std::visit(same, static_cast<const Value::variant&>(a));
}

std::string describe(const Value& value) {
  static constexpr std::array kCells{"a list", "a tuple", "a dict", "an object", "a storage"};
  static constexpr std::array kOthers{
      "None",     "a bool", "an int", "a float",           "a float", "a complex number",
      "a string", "",       "",       "an optional value", "a list"};
  if (const auto* view = value.get_if<View*>()) return to_string((*view)->type);
  if (const auto* tensor = value.get_if<Tensor>(); tensor != nullptr && !tensor->is_number())
    return to_string(tensor->type());
  if (const auto* cell = value.get_if<Cell*>()) return kCells.at(static_cast<size_t>((*cell)->kind));
  return value.index() < kOthers.size() ? kOthers.at(value.index()) : "an unknown value";
}

void require_known(const Value& value) {
  if (const auto* lost = value.get_if<const Lost*>()) throw LostValueUsed(**lost);
}

}  // namespace torchport
