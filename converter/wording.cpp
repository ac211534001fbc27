#include "converter/wording.h"

#include <algorithm>

#include "graph/error.h"

namespace torchport {

std::string counted(size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string byte_size(uint64_t bytes) {
  if (bytes < 1000) return counted(bytes, "byte");
  auto amount = static_cast<double>(bytes) / 1000;
  std::string_view prefixes = "kMGT";
  for (; amount >= 999.95 && prefixes.size() > 1; prefixes.remove_prefix(1)) amount /= 1000;
  return fmt::format("{:.1f} {}B", amount, prefixes.front());
}

std::string table(const std::vector<std::vector<std::string>>& rows) {
  constexpr size_t kWidest = 60;  // One freak cell must not widen every row.
  std::vector<size_t> widths;
  for (const std::vector<std::string>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i + 1 < row.size(); ++i) widths[i] = std::clamp(row[i].size(), widths[i], kWidest);
  }
  std::string text;
  for (const std::vector<std::string>& row : rows) {
    for (size_t i = 0; i < row.size(); ++i)
      text += fmt::format("  {:{}}", printable(row[i]), i + 1 < row.size() ? widths[i] : 0);
    text += '\n';
  }
  return text;
}

}  // namespace torchport
