// The operations on sizes that do not multiply out, each simplified as far as ranges allow.
#include "graph/size.h"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "graph/error.h"
#include "graph/polynomial.h"

namespace torchport {
namespace {

using enum Size::Kind;

constexpr Range kBit{0, 1};
constexpr int64_t kModest = int64_t{1} << 40;  // Sums and multiples of numbers below this stay far from overflow.

int64_t floor_divide(int64_t a, int64_t b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

bool is_modest(const Size& size) {
  const auto small = [](int64_t number) { return -kModest < number && number < kModest; };
  const Polynomial parts = Polynomial::of(size);
  return small(parts.constant) && std::ranges::all_of(parts.terms, small, &Term::coefficient);
}

// Ranges alone cannot see that `n - n / 2` or `n * m - n` is never negative, because each takes `n` as two unrelated
// numbers. So this opens up one atom at a time, for as long as `effort` lasts. Each term is a way to try, so a long
// sum is opened less deep: `ways` counts those tried above this call.
bool is_never_negative(const Size& size, int effort = 3, size_t ways = 1) {
  constexpr size_t kMostWays = 256;
  const Range range = size.range();
  if (range.min >= 0 || range.max < 0 || effort == 0 || !is_modest(size)) return range.min >= 0;
  const std::vector<Term> terms = Polynomial::of(size).terms;
  ways *= terms.size();
  if (ways > kMostWays) return false;
  const auto proves = [&](const Size& other) { return is_never_negative(other, effort - 1, ways); };
  for (const Term& term : terms) {
    const Size rest = size - Polynomial::term(term);
    const Atom& atom = *term.factors.back();
    const Size scale = Polynomial::term({term.coefficient, {term.factors.begin(), term.factors.end() - 1}});
    const bool grows = scale.range().min >= 0;
    if (!grows && scale.range().max > 0) continue;
    const std::vector<Size>& in = atom.operands;
    if (!std::ranges::all_of(in, is_modest)) continue;
    const auto holds_at = [&](const Size& value) { return proves(rest + scale * value); };
    if (atom.kind == kMin || atom.kind == kMax) {
      const bool needs_both = (atom.kind == kMin) == grows;
      return needs_both ? holds_at(in[0]) && holds_at(in[1]) : holds_at(in[0]) || holds_at(in[1]);
    }
    if (atom.kind == kChoice) return holds_at(in[1]) && holds_at(in[2]);
    if (atom.kind == kQuotient && in[1].is_constant() && in[1].constant() < (1 << 20)) {
      const Size least_multiple = in[1] * rest + scale * (grows ? in[0] - (in[1] - 1) : in[0]);
      if (proves(least_multiple + (in[1] - 1))) return true;
    }
    if (grows && term.factors.size() > 1) {
      for (size_t i = 0; i < term.factors.size(); ++i) {
        Term others = term;
        others.factors.erase(others.factors.begin() + static_cast<ptrdiff_t>(i));
        const Size cofactor = Polynomial::term(others);
        if (term.factors[i]->range.min >= 1 && cofactor.range().min >= 0 && proves(rest + cofactor)) return true;
      }
    }
  }
  return false;
}

bool is_at_least(const Size& a, const Size& b) {
  if (a.range().min >= b.range().max) return true;
  return is_modest(a) && is_modest(b) && is_never_negative(a - b);
}

// Splits `size` into `divisor * whole + rest`, leaving in `rest` what does not divide and a constant below `divisor`.
std::pair<Size, Size> split_multiples(const Size& size, int64_t divisor) {
  const Polynomial parts = Polynomial::of(size);
  Polynomial whole{floor_divide(parts.constant, divisor), {}};
  Polynomial rest{(parts.constant % divisor + (parts.constant % divisor < 0 ? divisor : 0)), {}};
  for (const Term& term : parts.terms) {
    if (term.coefficient % divisor == 0) whole.terms.push_back({term.coefficient / divisor, term.factors});
    else rest.terms.push_back(term);
  }
  return {std::move(whole).size(), std::move(rest).size()};
}

// A simpler size with the same remainder by `divisor`: for 7, `a % 7 + 7 * b` becomes `a`.
Size without_remainders(const Size& size, int64_t divisor) {
  Size rest = size;
  for (const Term& term : Polynomial::of(size).terms) {
    const Atom& atom = *term.factors.front();
    if (term.factors.size() == 1 && atom.kind == kRemainder && atom.operands[1] == divisor && is_modest(size) &&
        is_modest(atom.operands[0]) && std::abs(term.coefficient) == 1)
      rest += atom.operands[0] * term.coefficient - Polynomial::term(term);
  }
  return split_multiples(rest, divisor).second;
}

Size divide_by_constant(const Size& size, int64_t divisor) {
  const auto [whole, rest] = split_multiples(size, divisor);
  if (rest.is_constant()) return whole;
  const Polynomial parts = Polynomial::of(rest);
  if (const int64_t common = std::gcd(parts.content(), divisor); common > 1)
    return whole + rest / common / (divisor / common);
  // Stride after stride stays one division: (a / b + c) / d is (a + b * c) / (b * d).
  if (const Size inner = rest - parts.constant; inner.kind() == kQuotient) {
    const std::vector<Size> in = inner.operands();
    if (in[1].is_constant() && in[1].constant() < kModest / divisor)
      return whole + (in[0] + in[1] * parts.constant) / (in[1] * divisor);
  }
  const auto bound = [&](int64_t value, int64_t none) { return value == none ? none : floor_divide(value, divisor); };
  const Range range{bound(rest.range().min, kUnbounded.min), bound(rest.range().max, kUnbounded.max)};
  return whole + Polynomial::atom(kQuotient, {rest, divisor}, range);
}

Size extreme(Size::Kind kind, const Size& a, const Size& b) {
  if (is_at_least(a, b)) return kind == kMax ? a : b;
  if (is_at_least(b, a)) return kind == kMax ? b : a;
  const auto pick = [&](int64_t x, int64_t y) { return kind == kMax ? std::max(x, y) : std::min(x, y); };
  const Range range{pick(a.range().min, b.range().min), pick(a.range().max, b.range().max)};
  return Polynomial::atom(kind, order(a, b) < 0 ? std::vector{a, b} : std::vector{b, a}, range);
}

Size substitute(const Size& size, const std::function<Size(const Size&)>& replace,
                std::unordered_map<Size, Size>& done) {
  if (size.is_constant()) return size;
  if (size.kind() == kSymbol) return replace(size);
  if (const auto found = done.find(size); found != done.end()) return found->second;
  const std::vector<Size> before = size.operands();
  std::vector<Size> after = before;
  for (Size& operand : after) operand = substitute(operand, replace, done);
  return done[size] = after == before ? size : make_size(size.kind(), after);
}

}  // namespace

Size operator/(const Size& a, const Size& b) {
  require(b != 0, "`{}` is divided by zero", a);
  if (b.range().max < 0) return -a / -b;
  if (b.is_constant())
    return a.is_constant() ? floor_divide(a.constant(), b.constant()) : divide_by_constant(a, b.constant());
  if (const std::optional<Size> exact = divide_exactly(a, b)) return *exact;
  const Polynomial divisor = Polynomial::of(b);
  for (const auto& factor : divisor.terms.front().factors) {
    const Size common = Polynomial::term({1, {factor}});
    const std::optional<Size> top = divide_exactly(a, common);
    if (const std::optional<Size> bottom = divide_exactly(b, common); top && bottom) return *top / *bottom;
  }
  const bool is_natural = a.range().min >= 0 && b.range().min >= 0;
  if (is_natural && certainly(a < b)) return 0;
  return Polynomial::atom(kQuotient, {a, b}, is_natural ? Range{0, a.range().max} : kUnbounded);
}

Size operator%(const Size& a, const Size& b) {
  require(b != 0, "`{}` is divided by zero", a);
  if (b.range().max < 0) return -(-a % -b);
  const Size rest = b.is_constant() ? without_remainders(a, b.constant()) : a;
  if (const Size quotient = rest / b; quotient.is_constant() || quotient * b == rest) return rest - quotient * b;
  // `-n % 7` pads `n` up to a multiple, and is spelled so that the sum shows it.
  if (b.is_constant() && rest.range().max < b.constant() && is_modest(rest) && is_modest(b))
    return rest + ceil_div(-rest, b) * b;
  return Polynomial::atom(kRemainder, {rest, b}, b.range().min >= 0 ? Range{0, b.range().max - 1} : kUnbounded);
}

Size ceil_div(const Size& a, const Size& b) {
  return b.range().min > 0 && is_modest(a) && is_modest(b) ? (a + b - 1) / b : -(-a / b);
}
Size min(const Size& a, const Size& b) { return extreme(kMin, a, b); }
Size max(const Size& a, const Size& b) { return extreme(kMax, a, b); }

Size choose(const Condition& condition, const Size& then, const Size& otherwise) {
  if (certainly(condition) || then == otherwise) return then;
  if (!possibly(condition)) return otherwise;
  if (condition.bit().kind() == kSum) return choose(!condition, otherwise, then);
  if (then.is_constant() && otherwise.is_constant() && is_modest(then) && is_modest(otherwise))
    return otherwise + (then - otherwise) * condition.bit();
  if (condition.bit().kind() == kIsZero && is_modest(then) && is_modest(otherwise) &&
      divide_exactly(then - otherwise, condition.bit().operands()[0]))
    return otherwise;  // They agree whenever the condition holds.
  const Range range{std::min(then.range().min, otherwise.range().min),
                    std::max(then.range().max, otherwise.range().max)};
  return Polynomial::atom(kChoice, {condition.bit(), then, otherwise}, range);
}

Condition::Condition(const Size& size) : bit_(size) {
  if (size.range().min < 0 || size.range().max > 1) bit_ = (!equal(size, 0)).bit_;
}

Condition operator>=(const Size& a, const Size& b) {
  if (is_at_least(a, b)) return true;
  if (a.range().max < b.range().min || (is_modest(a) && is_modest(b) && is_never_negative(b - a - 1))) return false;
  const Size difference = a - b;
  const Size reduced = difference / Polynomial::of(difference).content();
  if (reduced.range().min == -1 && reduced.range().max == 0) return Condition(reduced + 1);
  return Condition(Polynomial::atom(kIsNonNegative, {reduced}, kBit));
}

Condition equal(const Size& a, const Size& b) {
  if (a == b) return true;
  if (!possibly(a >= b) || !possibly(b >= a)) return false;
  const Polynomial parts = Polynomial::of(a - b);
  const std::optional<Size> reduced =
      divide_exactly(a - b, parts.terms.front().coefficient < 0 ? -parts.content() : parts.content());
  if (!reduced) return false;
  if (reduced->range().min == 0 && reduced->range().max == 1) return !Condition(*reduced);
  if (reduced->range().min == -1 && reduced->range().max == 0) return Condition(*reduced + 1);
  // A factor that is never zero says nothing: `batch * n == batch * m` is `n == m`.
  const Polynomial smaller = Polynomial::of(*reduced);
  for (const auto& factor : smaller.terms.front().factors)
    if (const auto rest = divide_exactly(*reduced, Polynomial::term({1, {factor}})); rest && factor->range.min > 0)
      return equal(*rest, 0);
  return Condition(Polynomial::atom(kIsZero, {*reduced}, kBit));
}

Condition operator!(const Condition& a) {
  if (a.bit().kind() == kIsNonNegative) return Size(-1) >= a.bit().operands()[0];
  return Condition(1 - a.bit());
}
Condition operator&(const Condition& a, const Condition& b) {
  return a == !b ? false : Condition(min(a.bit(), b.bit()));
}
Condition operator|(const Condition& a, const Condition& b) {
  return a == !b ? true : Condition(max(a.bit(), b.bit()));
}

Size make_size(Size::Kind kind, const std::vector<Size>& operands) {
  switch (kind) {
    case kSum: return std::accumulate(operands.begin(), operands.end(), Size(0));
    case kProduct: return std::accumulate(operands.begin(), operands.end(), Size(1), std::multiplies());
    case kQuotient: return operands[0] / operands[1];
    case kRemainder: return operands[0] % operands[1];
    case kMin: return min(operands[0], operands[1]);
    case kMax: return max(operands[0], operands[1]);
    case kChoice: return choose(Condition(operands[0]), operands[1], operands[2]);
    case kIsZero: return equal(operands[0], 0).bit();
    case kIsNonNegative: return (operands[0] >= 0).bit();
    default: refuse("a constant or a symbol has no operands");
  }
}

Size substitute(const Size& size, const std::function<Size(const Size&)>& replace) {
  std::unordered_map<Size, Size> done;
  return substitute(size, replace, done);
}

bool has_at_most(size_t most_parts, const Size& size) {
  std::vector<Size> parts{size};
  for (size_t i = 0; i < parts.size() && parts.size() <= most_parts; ++i)
    std::ranges::copy(parts[i].operands(), std::back_inserter(parts));
  return parts.size() <= most_parts;
}

std::vector<Size> symbols_in(const Size& size) {
  std::vector<Size> symbols;
  substitute(size, [&](const Size& symbol) {
    if (std::ranges::find(symbols, symbol) == symbols.end()) symbols.push_back(symbol);
    return symbol;
  });
  return symbols;
}

}  // namespace torchport
