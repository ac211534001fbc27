#include "graph/polynomial.h"

#include <algorithm>
#include <numeric>

#include "graph/error.h"

namespace torchport {
namespace {

using Factors = std::vector<std::shared_ptr<const Atom>>;

// Far above what models compute, and low enough that a hostile one cannot make sizes costly.
constexpr size_t kMostTerms = 4096;
constexpr size_t kHighestDegree = 64;
constexpr int kDeepestSize = 400;

size_t mix(size_t seed, size_t value) { return (seed ^ (seed >> 29) ^ value) * 0x9e3779b97f4a7c15 + 1; }

int64_t checked_add(int64_t a, int64_t b) {
  int64_t sum = 0;
  require(!__builtin_add_overflow(a, b, &sum), "{} + {} does not fit in 64 bits", a, b);
  return sum;
}

int64_t checked_multiply(int64_t a, int64_t b) {
  int64_t product = 0;
  require(!__builtin_mul_overflow(a, b, &product), "{} * {} does not fit in 64 bits", a, b);
  return product;
}

// Atoms are told apart by their 64-bit hashes: comparing nested ones in full could take exponential time.
std::strong_ordering order(const std::shared_ptr<const Atom>& a, const std::shared_ptr<const Atom>& b) {
  return std::tie(a->kind, a->name, a->hash) <=> std::tie(b->kind, b->name, b->hash);
}

bool precedes(const std::shared_ptr<const Atom>& a, const std::shared_ptr<const Atom>& b) { return order(a, b) < 0; }

// Graded lexicographic order, which long division needs.
std::strong_ordering order(const Factors& a, const Factors& b) {
  if (a.size() != b.size()) return b.size() <=> a.size();
  for (size_t i = 0; i < a.size(); ++i)
    if (const auto found = order(a[i], b[i]); found != 0) return found;
  return std::strong_ordering::equal;
}

Term leading_term(const Size& size) {
  const Terms* terms = Polynomial::terms_of(size);
  return terms != nullptr ? terms->list.front() : Term{size.constant(), {}};
}

bool is_limit(int64_t bound) { return bound == kUnbounded.min || bound == kUnbounded.max; }

int64_t multiply_bounds(int64_t a, int64_t b) {
  if (a == 0 || b == 0) return 0;
  int64_t product = 0;
  if (!is_limit(a) && !is_limit(b) && !__builtin_mul_overflow(a, b, &product)) return product;
  return (a < 0) == (b < 0) ? kUnbounded.max : kUnbounded.min;
}

}  // namespace

Range operator+(Range a, Range b) {
  const auto add = [](int64_t x, int64_t y, int64_t none) {
    int64_t sum = 0;
    return x == none || y == none || __builtin_add_overflow(x, y, &sum) ? none : sum;
  };
  return {add(a.min, b.min, kUnbounded.min), add(a.max, b.max, kUnbounded.max)};
}

Range operator*(Range a, Range b) {
  const auto [low, high] = std::minmax({multiply_bounds(a.min, b.min), multiply_bounds(a.min, b.max),
                                        multiply_bounds(a.max, b.min), multiply_bounds(a.max, b.max)});
  return {low, high};
}

Polynomial Polynomial::of(const Size& size) {
  return {size.constant_, size.terms_ ? size.terms_->list : std::vector<Term>()};
}

const Atom* Polynomial::sole_atom(const Size& size) {
  if (!size.terms_ || size.constant_ != 0 || size.terms_->list.size() != 1) return nullptr;
  const Term& term = size.terms_->list.front();
  return term.coefficient == 1 && term.factors.size() == 1 ? term.factors.front().get() : nullptr;
}

Size Polynomial::atom(Size::Kind kind, std::vector<Size> operands, Range range, std::string name) {
  if (range.min == range.max) return range.min;
  Atom made{kind, std::move(name), std::move(operands), range, static_cast<size_t>(kind)};
  for (const char letter : made.name) made.hash = mix(made.hash, static_cast<unsigned char>(letter));
  for (const Size& operand : made.operands) {
    made.hash = mix(made.hash, operand.hash());
    if (operand.terms_) made.depth = std::max(made.depth, operand.terms_->depth + 1);
  }
  require(made.depth <= kDeepestSize, "a size is computed in more than {} nested steps", kDeepestSize);
  return term({1, {std::make_shared<const Atom>(std::move(made))}});
}

int64_t Polynomial::content() const {
  int64_t common = 0;
  for (const Term& term : terms) common = term.coefficient == kUnbounded.min ? 1 : std::gcd(common, term.coefficient);
  return common;
}

Size Polynomial::size() && {
  std::ranges::sort(terms, [](const Term& a, const Term& b) { return order(a.factors, b.factors) < 0; });
  Terms sum{.range = {0, 0}};
  for (Term& term : terms) {
    if (term.factors.empty()) constant = checked_add(constant, term.coefficient);
    else if (sum.list.empty() || order(sum.list.back().factors, term.factors) != 0) sum.list.push_back(std::move(term));
    else sum.list.back().coefficient = checked_add(sum.list.back().coefficient, term.coefficient);
  }
  std::erase_if(sum.list, [](const Term& term) { return term.coefficient == 0; });
  for (const Term& term : sum.list) {
    Range range{term.coefficient, term.coefficient};
    sum.hash = mix(sum.hash, term.coefficient);
    for (const auto& factor : term.factors) {
      range = range * factor->range;
      sum.hash = mix(sum.hash, factor->hash);
      sum.depth = std::max(sum.depth, factor->depth);
    }
    sum.range = sum.range + range;
  }
  Size result(constant);
  if (!sum.list.empty()) result.terms_ = std::make_shared<const Terms>(std::move(sum));
  return result;
}

Size::Size(const Size&) = default;
Size::Size(Size&&) noexcept = default;
Size& Size::operator=(const Size&) = default;
Size& Size::operator=(Size&&) noexcept = default;
Size::~Size() = default;

Size Size::symbol(std::string name, Range range) { return Polynomial::atom(Kind::kSymbol, {}, range, std::move(name)); }

int64_t Size::constant() const {
  if (terms_) {
    throw Error("this needs a number that is known now, but `{}` is known only at run time", *this)
        .help("if it comes from an input's size, give that size as a number in `--input`");
  }
  return constant_;
}

Range Size::range() const { return terms_ ? terms_->range + Range{constant_, constant_} : Range{constant_, constant_}; }
size_t Size::hash() const { return mix(terms_ ? terms_->hash : 0, constant_); }
const std::string& Size::name() const { return Polynomial::sole_atom(*this)->name; }

Size::Kind Size::kind() const {
  if (!terms_) return Kind::kConstant;
  if (const Atom* atom = Polynomial::sole_atom(*this)) return atom->kind;
  return constant_ == 0 && terms_->list.size() == 1 ? Kind::kProduct : Kind::kSum;
}

std::vector<Size> Size::operands() const {
  std::vector<Size> parts;
  if (const Atom* atom = Polynomial::sole_atom(*this)) return atom->operands;
  if (kind() == Kind::kSum) {
    for (const Term& term : terms_->list) parts.push_back(Polynomial::term(term));
    if (constant_ != 0) parts.emplace_back(constant_);
  } else if (kind() == Kind::kProduct) {
    const Term& term = terms_->list.front();
    if (term.coefficient != 1) parts.emplace_back(term.coefficient);
    for (const auto& factor : term.factors) parts.push_back(Polynomial::term({1, {factor}}));
  }
  return parts;
}

bool operator==(const Size& a, const Size& b) {
  if (a.constant_ != b.constant_) return false;
  return a.terms_ && b.terms_ ? a.terms_->hash == b.terms_->hash : a.terms_ == b.terms_;
}

std::strong_ordering order(const Size& a, const Size& b) {
  const auto leading = order(leading_term(a).factors, leading_term(b).factors);
  return leading != 0 ? leading : a.hash() <=> b.hash();
}

Size operator+(const Size& a, const Size& b) {
  if (a.is_constant() && b.is_constant()) return checked_add(a.constant(), b.constant());
  if (a == 0 || b == 0) return a == 0 ? b : a;
  Polynomial sum = Polynomial::of(a);
  const Polynomial other = Polynomial::of(b);
  sum.constant = checked_add(sum.constant, other.constant);
  sum.terms.insert(sum.terms.end(), other.terms.begin(), other.terms.end());
  return std::move(sum).size();
}

Size operator*(const Size& a, const Size& b) {
  if (a.is_constant() && b.is_constant()) return checked_multiply(a.constant(), b.constant());
  if (a == 1 || b == 1) return a == 1 ? b : a;
  Polynomial left = Polynomial::of(a);
  Polynomial right = Polynomial::of(b);
  for (Polynomial* side : {&left, &right})
    if (side->constant != 0) side->terms.push_back({side->constant, {}});
  require(left.terms.size() * right.terms.size() <= kMostTerms, "a size has more than {} terms", kMostTerms);
  Polynomial product;
  for (const Term& x : left.terms) {
    for (const Term& y : right.terms) {
      Term& term = product.terms.emplace_back(Term{checked_multiply(x.coefficient, y.coefficient), {}});
      std::ranges::merge(x.factors, y.factors, std::back_inserter(term.factors), precedes);
      require(term.factors.size() <= kHighestDegree, "a size has more than {} factors", kHighestDegree);
    }
  }
  return std::move(product).size();
}

Size operator-(const Size& a) { return a * -1; }
Size operator-(const Size& a, const Size& b) { return a + -b; }

std::optional<Size> divide_exactly(const Size& a, const Size& b) {
  const Term divisor = leading_term(b);
  Size quotient;
  for (Size rest = a; rest != 0;) {
    const Term lead = leading_term(rest);
    if (lead.coefficient == kUnbounded.min || lead.coefficient % divisor.coefficient != 0 ||
        !std::ranges::includes(lead.factors, divisor.factors, precedes))
      return std::nullopt;
    Term step{lead.coefficient / divisor.coefficient, {}};
    std::ranges::set_difference(lead.factors, divisor.factors, std::back_inserter(step.factors), precedes);
    const Size part = Polynomial::term(std::move(step));
    quotient += part;
    rest -= part * b;
  }
  return quotient;
}

}  // namespace torchport
