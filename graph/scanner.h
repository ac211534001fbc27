// A cursor over text, for the small languages that need no lexer: types, sizes and printed graphs.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

namespace torchport {

/// Every call first skips white space and `#` comments. A failure names what was expected and where.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool at_end();
  /// Whether `token` comes next. A word matches only a whole word.
  bool peek(std::string_view token);
  bool take(std::string_view token);
  void expect(std::string_view token);
  void expect_end();
  /// Letters, digits and `_`, and any of `also`.
  std::string_view name(std::string_view what, std::string_view also = "");
  std::optional<std::string_view> take_name(std::string_view also = "");
  /// Takes a whole number, but not the start of a float.
  std::optional<int64_t> take_integer();
  std::optional<double> take_float();
  /// Takes what `quote` wrote.
  std::optional<std::string> take_string();
  /// Takes what is left of the line, skipping nothing first.
  std::string_view line();
  /// Calls `item` for each part of `open item, item close`.
  void list(std::string_view open, std::string_view close, const std::function<void()>& item);
  [[noreturn]] void fail(std::string_view expected);

  /// Held by a recursive parser at each level, to bound the stack that hostile text can use.
  class Nested {
   public:
    explicit Nested(Scanner& scanner);
    Nested(const Nested&) = delete;
    Nested& operator=(const Nested&) = delete;
    ~Nested() { --depth_; }

   private:
    int& depth_;
  };

 private:
  std::string_view rest();

  std::string_view text_;
  size_t offset_ = 0;
  int depth_ = 0;
};

/// `text` in double quotes, with `\xNN` for quotes, backslashes and whatever is not printable.
std::string quote(std::string_view text);
/// The shortest text that reads back as this float and not as an integer.
std::string float_text(double value);

}  // namespace torchport
