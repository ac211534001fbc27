#include "readers/torchscript/lexer.h"

#include <algorithm>
#include <limits>

namespace torchport::torchscript {
namespace {

bool is_digit(char letter) { return '0' <= letter && letter <= '9'; }

bool is_word(char letter) {
  return ('a' <= letter && letter <= 'z') || ('A' <= letter && letter <= 'Z') || letter == '_' || is_digit(letter) ||
         static_cast<uint8_t>(letter) >= 0x80;
}

class Lexer {
 public:
  explicit Lexer(const Source& source) : source_(source) {}

  std::vector<Token> run() {
    require(source_.text.size() < std::numeric_limits<uint32_t>::max(), "`{}` is too long", source_.name);
    while (next_ < source_.text.size()) line();
    indent_to(0);
    add(Token::Kind::kEnd, next_);
    return std::move(tokens_);
  }

 private:
  char peek(size_t ahead = 0) const { return next_ + ahead < source_.text.size() ? source_.text[next_ + ahead] : '\n'; }
  void add(Token::Kind kind, uint32_t start) {
    tokens_.push_back({kind, start, source_.text.substr(start, next_ - start)});
  }

  void skip_blanks() {
    while (peek() == ' ' || peek() == '\t' || peek() == '\r') ++next_;
    if (peek() != '#') return;
    while (peek() != '\n') ++next_;
  }

  void line() {
    const uint32_t start = next_;
    skip_blanks();
    if (peek() != '\n') {
      indent_to(next_ - start);
      while (peek() != '\n' || (open_brackets_ > 0 && next_ < source_.text.size())) {
        if (peek() == '\n') ++next_;
        else token();
        skip_blanks();
      }
      add(Token::Kind::kNewline, next_);
    }
    if (next_ < source_.text.size()) ++next_;
  }

  void indent_to(uint32_t width) {
    if (width > indents_.back()) {
      indents_.push_back(width);
      add(Token::Kind::kIndent, next_);
    }
    for (; width < indents_.back(); indents_.pop_back()) add(Token::Kind::kDedent, next_);
    if (width != indents_.back()) source_.fail(next_, "the indentation matches no enclosing block");
  }

  void token() {
    const uint32_t start = next_;
    const char first = peek();
    if (is_digit(first) || ((first == '-' || first == '+') && is_word(peek(1)))) {
      number();
      add(Token::Kind::kNumber, start);
    } else if (is_word(first)) {
      while (is_word(peek())) ++next_;
      add(Token::Kind::kName, start);
    } else if (first == '"' || first == '\'') {
      string(first);
      add(Token::Kind::kString, start);
    } else {
      if (first == '(' || first == '[' || first == '{') ++open_brackets_;
      if (first == ')' || first == ']' || first == '}') --open_brackets_;
      next_ += first == '-' && peek(1) == '>' ? 2 : 1;
      add(Token::Kind::kSymbol, start);
    }
  }

  void number() {
    do {
      next_ += peek() == 'e' && (peek(1) == '+' || peek(1) == '-') ? 2 : 1;
    } while (is_word(peek()) || peek() == '.');
  }

  void string(char quote) {
    const uint32_t start = next_++;
    while (peek() != quote) {
      if (peek() == '\n') source_.fail(start, "a string has no end");
      next_ += peek() == '\\' ? 2 : 1;
    }
    ++next_;
  }

  const Source& source_;
  uint32_t next_ = 0;
  int64_t open_brackets_ = 0;
  std::vector<uint32_t> indents_{0};
  std::vector<Token> tokens_;
};

}  // namespace

SourceLine Source::line_at(uint32_t position) const {
  const std::string_view before = text.substr(0, position);
  const size_t start = before.rfind('\n') + 1;
  return {.file = std::string(name),
          .line = static_cast<int>(std::ranges::count(before, '\n') + 1),
          .column = static_cast<int>(before.size() - start + 1),
          .length = 1,
          .text = std::string(text.substr(start, text.find('\n', start) - start))};
}

void Source::fail(uint32_t position, std::string message) const {
  throw Error(Diagnostic{.message = std::move(message), .where = line_at(position)})
      .note("this is the TorchScript code inside the model file");
}

std::vector<Token> tokenize(const Source& source) { return Lexer(source).run(); }

std::string unescape(std::string_view text) {
  constexpr std::string_view kLetters = "abfnrtv";
  constexpr std::string_view kControls = "\a\b\f\n\r\t\v";
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool is_escaped = text[i] == '\\' && i + 1 < text.size();
    if (is_escaped) ++i;
    if (const size_t control = kLetters.find(text[i]); is_escaped && control != std::string_view::npos) {
      bytes += kControls[control];
    } else if (is_escaped && '.' <= text[i] && text[i] <= '3' && i + 2 < text.size()) {
      // PyTorch takes the octal digits of a signed `char`, so those of a non-ASCII byte lie below '0'.
      bytes += static_cast<char>((text[i] - '0') * 64 + (text[i + 1] - '0') * 8 + (text[i + 2] - '0'));
      i += 2;
    } else {
      bytes += text[i];
    }
  }
  return bytes;
}

}  // namespace torchport::torchscript
