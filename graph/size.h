// Integers that are known only when the converted model runs.
//
// A size is an expression over symbols: the named sizes of the inputs, and numbers that come from data. It is kept in
// one canonical form, a polynomial whose variables are symbols and the few operations that do not multiply out, so
// that `(2 * n + 2) / 2` simply *is* `n + 1`. Every symbol has a range, and ranges settle most comparisons.
//
// Mind the two kinds of question. `a == b` asks whether the expressions are the same, so false only means "not
// known". `equal(a, b)` and `a < b` give a `Condition`, which may be settled now or only at run time.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/format.h"

namespace torchport {

/// Inclusive bounds. The limits of int64 stand for no bound.
struct Range {
  int64_t min = std::numeric_limits<int64_t>::min();
  int64_t max = std::numeric_limits<int64_t>::max();
};
inline constexpr Range kInputSizeRange{1, std::numeric_limits<int32_t>::max()};
inline constexpr Range kCountRange{0, std::numeric_limits<int32_t>::max()};

class Size {
 public:
  /// What an expression does last. `kChoice` is `a ? b : c`, and the last two give 0 or 1.
  enum class Kind : uint8_t {
    kConstant,
    kSymbol,
    kSum,
    kProduct,
    kQuotient,
    kRemainder,
    kMin,
    kMax,
    kChoice,
    kIsZero,
    kIsNonNegative,
  };

  Size(int64_t value = 0) : constant_(value) {}  // NOLINT(google-explicit-constructor): a number is a size.
  Size(int value) : constant_(value) {}          // NOLINT(google-explicit-constructor)
  Size(size_t value) : constant_(static_cast<int64_t>(value)) {}  // NOLINT(google-explicit-constructor)
  Size(double) = delete;
  static Size symbol(std::string name, Range range = kInputSizeRange);

  // Out of line, which halves the time that the operators take to compile.
  Size(const Size&);
  Size(Size&&) noexcept;
  Size& operator=(const Size&);
  Size& operator=(Size&&) noexcept;
  ~Size();

  bool is_constant() const { return !terms_; }
  /// The number itself; refuses if it is known only at run time.
  int64_t constant() const;
  Range range() const;
  size_t hash() const;

  // The expression as a tree, for code that prints it or computes it at run time.
  Kind kind() const;
  std::vector<Size> operands() const;
  const std::string& name() const;  // Of a symbol.

  friend bool operator==(const Size& a, const Size& b);

 private:
  friend struct Polynomial;
  int64_t constant_;
  std::shared_ptr<const struct Terms> terms_;
};

/// A truth about sizes: a `Size` that is 0 or 1.
class Condition {
 public:
  Condition(bool value) : bit_(value ? 1 : 0) {}  // NOLINT(google-explicit-constructor)
  /// Whether `size` differs from zero.
  explicit Condition(const Size& size);
  const Size& bit() const { return bit_; }
  friend bool operator==(const Condition&, const Condition&) = default;

 private:
  Size bit_;
};

Size operator+(const Size& a, const Size& b);
Size operator-(const Size& a, const Size& b);
Size operator-(const Size& a);
Size operator*(const Size& a, const Size& b);
Size operator/(const Size& a, const Size& b);  // Rounds down, as Python's `//` does.
Size operator%(const Size& a, const Size& b);  // Has the sign of `b`.
Size ceil_div(const Size& a, const Size& b);
Size min(const Size& a, const Size& b);
Size max(const Size& a, const Size& b);
Size choose(const Condition& condition, const Size& then, const Size& otherwise);
inline Size& operator+=(Size& a, const Size& b) { return a = a + b; }
inline Size& operator-=(Size& a, const Size& b) { return a = a - b; }
inline Size& operator*=(Size& a, const Size& b) { return a = a * b; }

Condition operator!(const Condition& a);
Condition equal(const Size& a, const Size& b);
Condition operator>=(const Size& a, const Size& b);
inline Condition operator<=(const Size& a, const Size& b) { return b >= a; }
inline Condition operator>(const Size& a, const Size& b) { return !(b >= a); }
inline Condition operator<(const Size& a, const Size& b) { return b > a; }
Condition operator&(const Condition& a, const Condition& b);
Condition operator|(const Condition& a, const Condition& b);
inline bool certainly(const Condition& condition) { return condition.bit() == 1; }
inline bool possibly(const Condition& condition) { return condition.bit() != 0; }

/// Rebuilds an expression from the `kind` and `operands` of one that is not a constant or a symbol.
Size make_size(Size::Kind kind, const std::vector<Size>& operands);
/// `size` with each symbol replaced by what `replace` gives for it.
Size substitute(const Size& size, const std::function<Size(const Size& symbol)>& replace);
/// The distinct symbols that `size` mentions.
std::vector<Size> symbols_in(const Size& size);

/// Whether its expression has at most this many parts, and so may be worth showing to people.
bool has_at_most(size_t most_parts, const Size& size);

std::string to_string(const Size& size);
std::string to_string(const Condition& condition);
template <>
inline constexpr bool kHasText<Size> = true;
template <>
inline constexpr bool kHasText<Condition> = true;

}  // namespace torchport

template <>
struct std::hash<torchport::Size> {
  size_t operator()(const torchport::Size& size) const { return size.hash(); }
};
