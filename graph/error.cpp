#include "graph/error.h"

#include <fmt/color.h>

#include <algorithm>
#include <bit>

namespace torchport {
namespace {

// The length of the printable character that starts `text`, or 0 if there is none.
size_t printable_length(std::string_view text) {
  const auto byte = [&](size_t i) { return static_cast<unsigned char>(text[i]); };
  if (byte(0) < 0x80) return byte(0) >= ' ' && byte(0) != 0x7f ? 1 : 0;
  const size_t length = std::countl_one(byte(0));
  if (byte(0) < 0xc2 || byte(0) > 0xf4 || length > text.size()) return 0;
  for (size_t i = 1; i < length; ++i)
    if (std::countl_one(byte(i)) != 1) return 0;
  const bool is_c1_control = byte(0) == 0xc2 && byte(1) < 0xa0;
  return is_c1_control ? 0 : length;
}

size_t count_characters(std::string_view text) {
  return std::ranges::count_if(printable(text), [](unsigned char byte) { return std::countl_one(byte) != 1; });
}

std::string place(const Diagnostic& diagnostic) {
  const SourceLine& where = diagnostic.where;
  std::string text = where.file;
  if (where.line > 0) text += fmt::format(":{}", where.line);
  if (where.column > 0) text += fmt::format(":{}", where.column);
  if (!diagnostic.module.empty()) text += fmt::format("{}in module `{}`", text.empty() ? "" : ", ", diagnostic.module);
  return printable(text);
}

}  // namespace

Error::Error(std::vector<Diagnostic> diagnostics) : diagnostics(std::move(diagnostics)) {}
Error::Error(Diagnostic diagnostic) : diagnostics{std::move(diagnostic)} {}
Error::Error(const Error&) = default;
Error::Error(Error&&) noexcept = default;
Error& Error::operator=(const Error&) = default;
Error& Error::operator=(Error&&) noexcept = default;
Error::~Error() = default;

void throw_error(fmt::string_view format, fmt::format_args args) {
  throw Error(Diagnostic{fmt::vformat(format, args)});
}

std::string printable(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    if (length > 0) shown += text.substr(0, length);
    else shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[0]));
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

std::string render(const Diagnostic& diagnostic, bool colour) {
  const auto paint = [&](fmt::terminal_color ink, const std::string& text) {
    return colour ? fmt::format(fmt::emphasis::bold | fmt::fg(ink), "{}", text) : text;
  };
  const auto frame = [&](const std::string& text) { return paint(fmt::terminal_color::blue, text); };
  const SourceLine& where = diagnostic.where;
  const std::string number = fmt::format("{:2}", where.line);
  const std::string margin(number.size(), ' ');

  std::string out = fmt::format("{} {}\n", paint(fmt::terminal_color::red, "error:"), printable(diagnostic.message));
  if (const std::string at = place(diagnostic); !at.empty()) out += fmt::format("{}{} {}\n", margin, frame("-->"), at);
  if (!where.text.empty()) out += fmt::format("{} {}\n", frame(number + " |"), printable(where.text));
  if (where.length > 0 && where.column > 0 && std::cmp_less_equal(where.column, where.text.size())) {
    const std::string_view text = where.text;
    const std::string indent(count_characters(text.substr(0, where.column - 1)), ' ');
    const std::string carets(count_characters(text.substr(where.column - 1, where.length)), '^');
    out += fmt::format("{} {}{}\n", frame(margin + " |"), indent, paint(fmt::terminal_color::red, carets));
  }
  for (const std::string& note : diagnostic.notes)
    out += fmt::format("{} note: {}\n", frame(margin + " ="), printable(note));
  for (const std::string& help : diagnostic.help)
    out += fmt::format("{} help: {}\n", frame(margin + " ="), printable(help));
  return out;
}

}  // namespace torchport
