#include "graph/datum.h"

#include <array>

#include "graph/error.h"

namespace torchport {

void Datum::mismatch(std::string_view what, size_t wanted) const {
  static constexpr std::array kKinds{"None",  "a bool",   "an integer",      "a float", "a complex number", "a string",
                                     "bytes", "a tensor", "a list or tuple", "a dict",  "an object"};
  refuse("{} should be {} but is {}", what, kKinds.at(wanted), kKinds.at(index()));
}

const std::vector<Datum>& Datum::items(std::string_view what, size_t fewest) const {
  const std::vector<Datum>& all = as<Sequence*>(what)->items;
  require(all.size() >= fewest, "{} should have {} items but has {}", what, fewest, all.size());
  return all;
}

Ints Datum::integers(std::string_view what) const {
  Ints numbers;
  for (const Datum& item : items(what)) numbers.push_back(item.as<int64_t>(what));
  return numbers;
}

const Datum* Mapping::find(std::string_view key) const {
  for (const auto& [name, value] : items)
    if (const auto* text = name.get_if<std::string_view>(); text != nullptr && *text == key) return &value;
  return nullptr;
}

}  // namespace torchport
