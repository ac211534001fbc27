#include "readers/pickle/literals.h"

#include "graph/error.h"
#include "readers/text.h"

namespace torchport {
namespace {

// Reads the digits that follow `text[at]`, and moves `at` to the last of them.
uint32_t hex_escape(std::string_view text, size_t& at, size_t digits) {
  const auto value = number_from<uint32_t>(text.substr(at + 1, digits), 16);
  require(value.has_value(), "the pickle is corrupted: a string has a broken escape");
  at += digits;
  return *value;
}

}  // namespace

Datum binary_integer(Bytes twos_complement) {
  const bool is_negative = !twos_complement.empty() && twos_complement.back() >= 0x80;
  uint64_t exact = is_negative ? ~uint64_t{0} : 0;
  double rounded = is_negative ? -1 : 0;
  for (size_t i = twos_complement.size(); i-- > 0;) {
    exact = exact << 8 | twos_complement[i];
    rounded = rounded * 256 + twos_complement[i];
  }
  return twos_complement.size() <= sizeof exact ? Datum(static_cast<int64_t>(exact)) : Datum(rounded);
}

Datum decimal_integer(std::string_view text) {
  if (text == "00" || text == "01") return text == "01";
  if (text.ends_with('L')) text.remove_suffix(1);
  if (const auto value = number_from<int64_t>(text)) return *value;
  return decimal_float(text);
}

double decimal_float(std::string_view text) {
  const auto value = number_from<double>(text);
  require(value.has_value(), "the pickle is corrupted: `{}` is not a number", text.substr(0, 24));
  return *value;
}

std::string unescape_bytes(std::string_view quoted) {
  require(quoted.size() >= 2 && quoted.front() == quoted.back(), "the pickle is corrupted: a string has no quotes");
  const std::string_view text = quoted.substr(1, quoted.size() - 2);
  std::string bytes;
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] != '\\' || at + 1 == text.size()) bytes += text[at];
    else if (text[++at] == 'x') bytes += static_cast<char>(hex_escape(text, at, 2));
    else bytes += text[at] == 'n' ? '\n' : text[at] == 'r' ? '\r' : text[at] == 't' ? '\t' : text[at];
  }
  return bytes;
}

std::string unescape_unicode(std::string_view escaped) {
  std::string text;
  for (size_t at = 0; at < escaped.size(); ++at) {
    const std::string_view next = escaped.substr(at, 2);
    if (next == "\\u" || next == "\\U") append_utf8(text, hex_escape(escaped, ++at, next == "\\u" ? 4 : 8));
    else append_utf8(text, static_cast<uint8_t>(next[0]));
  }
  return text;
}

std::string latin1_bytes(std::string_view utf8) {
  std::string bytes;
  bytes.reserve(utf8.size());
  for (size_t at = 0; at < utf8.size(); ++at) {
    const auto lead = static_cast<uint8_t>(utf8[at]);
    const bool is_pair = (lead == 0xc2 || lead == 0xc3) && at + 1 < utf8.size();
    if (lead >= 0x80 && !is_pair) refuse("the pickle is corrupted: its bytes are not spelled in Latin-1");
    bytes += static_cast<char>(is_pair ? lead << 6 | (utf8[++at] & 0x3f) : lead);
  }
  return bytes;
}

}  // namespace torchport
