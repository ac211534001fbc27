// Lets fmt print any type of ours that has a `to_string`.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

namespace torchport {

template <class T>
inline constexpr bool kHasText = false;

/// The texts of `items`, with a separator between them.
template <class Items, class Show>
std::string join(const Items& items, std::string_view separator, Show show) {
  std::string text;
  bool first = true;
  for (const auto& item : items) {
    if (!std::exchange(first, false)) text += separator;
    text += show(item);
  }
  return text;
}

template <class Items>
std::string join(const Items& items, std::string_view separator) {
  return join(items, separator, [](const auto& item) { return fmt::format("{}", item); });
}

}  // namespace torchport

template <class T>
  requires torchport::kHasText<T>
struct fmt::formatter<T> {
  constexpr auto parse(format_parse_context& context) { return context.begin(); }
  auto format(const T& value, format_context& context) const {
    return fmt::format_to(context.out(), "{}", to_string(value));
  }
};
