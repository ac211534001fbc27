// Small pieces that the text formats share.
#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>

namespace torchport {

/// The number that all of `text` spells, if it does.
template <class Number, class... Base>
std::optional<Number> number_from(std::string_view text, Base... base) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

inline void append_utf8(std::string& text, uint32_t point) {
  const int tail = point < 0x80 ? 0 : point < 0x800 ? 1 : point < 0x10000 ? 2 : 3;
  text += static_cast<char>(tail == 0 ? point : 0xff80U >> tail | point >> (6 * tail));
  for (int left = tail - 1; left >= 0; --left) text += static_cast<char>(0x80 | (point >> (6 * left) & 0x3f));
}

inline bool contains(std::string_view text, std::string_view part) { return text.find(part) != std::string_view::npos; }

}  // namespace torchport
