#include "graph/scanner.h"

#include <algorithm>
#include <cctype>
#include <charconv>

#include "graph/error.h"

namespace torchport {
namespace {

constexpr int kDeepestText = 500;

bool is_word(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalnum(byte) != 0 || letter == '_' || byte >= 0x80;
}

// How many characters at the start of `text` spell a number, which goes to `value`.
template <class Number, class... Base>
size_t read_number(std::string_view text, Number& value, Base... base) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base...);
  return error == std::errc() ? end - text.data() : 0;
}

}  // namespace

std::string_view Scanner::rest() {
  while (offset_ < text_.size()) {
    if (text_[offset_] == '#') offset_ = std::min(text_.find('\n', offset_), text_.size());
    else if (std::isspace(static_cast<unsigned char>(text_[offset_])) != 0) ++offset_;
    else break;
  }
  return text_.substr(offset_);
}

bool Scanner::at_end() { return rest().empty(); }

bool Scanner::peek(std::string_view token) {
  const std::string_view next = rest();
  const bool word_goes_on = is_word(token.back()) && next.size() > token.size() && is_word(next[token.size()]);
  return next.starts_with(token) && !word_goes_on;
}

bool Scanner::take(std::string_view token) {
  if (!peek(token)) return false;
  offset_ += token.size();
  return true;
}

void Scanner::expect(std::string_view token) {
  if (!take(token)) fail(fmt::format("`{}`", token));
}

void Scanner::expect_end() {
  if (!at_end()) fail("the end");
}

std::string_view Scanner::name(std::string_view what, std::string_view also) {
  const std::optional<std::string_view> word = take_name(also);
  if (!word) fail(what);
  return *word;
}

std::optional<std::string_view> Scanner::take_name(std::string_view also) {
  const std::string_view next = rest();
  const auto belongs = [&](char letter) { return is_word(letter) || also.find(letter) != std::string_view::npos; };
  const std::string_view word(next.begin(), std::ranges::find_if_not(next, belongs));
  if (word.empty()) return std::nullopt;
  offset_ += word.size();
  return word;
}

std::optional<int64_t> Scanner::take_integer() {
  const std::string_view next = rest();
  int64_t value = 0;
  const size_t length = read_number(next, value);
  if (length == 0 || (length < next.size() && (next[length] == '.' || is_word(next[length])))) return std::nullopt;
  offset_ += length;
  return value;
}

std::optional<double> Scanner::take_float() {
  const std::string_view next = rest();
  double value = 0;
  const size_t length = read_number(next, value);
  if (length == 0 || (length < next.size() && is_word(next[length]))) return std::nullopt;
  offset_ += length;
  return value;
}

std::optional<std::string> Scanner::take_string() {
  if (!take("\"")) return std::nullopt;
  std::string value;
  for (; offset_ < text_.size() && text_[offset_] != '"'; ++offset_) {
    auto byte = static_cast<uint8_t>(text_[offset_]);
    if (text_.substr(offset_, 2) == "\\x" && read_number(text_.substr(offset_ + 2, 2), byte, 16) == 2) offset_ += 3;
    value += static_cast<char>(byte);
  }
  expect("\"");
  return value;
}

std::string_view Scanner::line() {
  const std::string_view left = text_.substr(offset_, text_.find('\n', offset_) - offset_);
  offset_ += left.size();
  return left;
}

void Scanner::list(std::string_view open, std::string_view close, const std::function<void()>& item) {
  const Nested nested(*this);
  expect(open);
  while (!take(close)) {
    item();
    if (!take(",") && !peek(close)) fail(fmt::format("`,` or `{}`", close));
  }
}

void Scanner::fail(std::string_view expected) {
  const std::string_view next = rest().substr(0, std::min<size_t>(rest().find('\n'), 24));
  const std::string found = next.empty() ? "the end" : fmt::format("`{}`", next);
  if (text_.find('\n') == std::string_view::npos) refuse("expected {} but found {}", expected, found);
  refuse("expected {} but found {} on line {}", expected, found,
         std::ranges::count(text_.substr(0, offset_), '\n') + 1);
}

Scanner::Nested::Nested(Scanner& scanner) : depth_(scanner.depth_) {
  require(depth_ < kDeepestText, "the text is nested more than {} deep", kDeepestText);
  ++depth_;
}

std::string quote(std::string_view text) {
  std::string escaped;
  for (const char letter : text) escaped += letter == '"' ? "\\x22" : letter == '\\' ? "\\x5c" : std::string(1, letter);
  return '"' + printable(escaped) + '"';
}

std::string float_text(double value) {
  const std::string text = fmt::format("{}", value);
  return text.find_first_of(".en") == std::string::npos ? text + ".0" : text;
}

}  // namespace torchport
