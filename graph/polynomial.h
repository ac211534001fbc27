// The canonical form behind `Size`. Only the size arithmetic includes this.
#pragma once

#include <compare>

#include "graph/size.h"

namespace torchport {

inline constexpr Range kUnbounded;

/// A variable of the polynomial: a symbol, or an operation that does not multiply out.
struct Atom {
  Size::Kind kind;
  std::string name;
  std::vector<Size> operands;
  Range range;
  size_t hash = 0;
  int depth = 0;
};

struct Term {
  int64_t coefficient;
  std::vector<std::shared_ptr<const Atom>> factors;  // Sorted, and repeated for a power.
};

struct Terms {
  std::vector<Term> list;  // Highest degree first, none zero, and no two with the same factors.
  Range range;
  size_t hash = 0;
  int depth = 0;
};

/// A size taken apart: `constant` plus each of `terms`.
struct Polynomial {
  int64_t constant = 0;
  std::vector<Term> terms;

  static Polynomial of(const Size& size);
  static const Terms* terms_of(const Size& size) { return size.terms_.get(); }
  /// The atom that `size` is, if it is nothing more.
  static const Atom* sole_atom(const Size& size);
  static Size atom(Size::Kind kind, std::vector<Size> operands, Range range, std::string name = "");
  static Size term(Term term) { return Polynomial{0, {std::move(term)}}.size(); }

  /// The greatest common divisor of the coefficients, leaving out the constant.
  int64_t content() const;
  Size size() &&;
};

/// `a / b`, if that is a polynomial with whole coefficients.
std::optional<Size> divide_exactly(const Size& a, const Size& b);
/// Any fixed order, so that `min(a, b)` and `min(b, a)` come out the same.
std::strong_ordering order(const Size& a, const Size& b);

/// Arithmetic on bounds, which sticks at the limits of int64.
Range operator+(Range a, Range b);
Range operator*(Range a, Range b);

}  // namespace torchport
