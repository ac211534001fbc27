// The nesting of an exported program's arguments and results.
//
// The graph takes and gives flat lists. How those fold into tuples, dicts and dataclasses is told apart from it, as
// JSON inside a JSON string.
#pragma once

#include <optional>

#include "readers/json.h"

namespace torchport::exported {

/// One step from a container to an item.
struct Key {
  size_t position;
  std::optional<std::string> name;  // A dict's key or a field.

  std::string text() const { return name.value_or(std::to_string(position)); }
};

using Path = std::vector<Key>;

/// The way to each leaf, in order. `named_tuples` is the graph module's record of their fields.
std::vector<Path> leaf_paths(const Json& spec, const Json& named_tuples);

}  // namespace torchport::exported
