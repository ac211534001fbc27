#include "readers/exported/expressions.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "graph/error.h"
#include "graph/scanner.h"

namespace torchport::exported {
namespace {

// A fraction with a positive bottom. A truth is 0 or 1.
struct Number {
  Size top;
  Size bottom = 1;
  std::optional<Condition> beyond_formality;  // Of a truth that includes one.

  Condition truth() const { return Condition(top); }
  Condition demand() const { return beyond_formality.value_or(truth()); }
};

using Operation = Number (*)(const Number&, const Number&);

// The simplest fraction that a float stands for, so that 0.1 is a tenth.
Number fraction_of(double value) {
  constexpr double kMostTried = 10'000;
  constexpr double kFinest = 1 << 24;
  require(std::abs(value) < 0x1p32, "{} is too large for a size", value);
  double bottom = 1;
  while (bottom < kFinest && std::round(value * bottom) / bottom != value)
    bottom = bottom < kMostTried ? bottom + 1 : kFinest;
  return {static_cast<int64_t>(std::round(value * bottom)), static_cast<int64_t>(bottom)};
}

// The time that sizes take grows fast with their length.
Number bounded(Number number) {
  constexpr size_t kMostTerms = 32;
  require(std::max(number.top.operands().size(), number.bottom.operands().size()) <= kMostTerms,
          "a size has more than {} terms", kMostTerms);
  return number;
}

Number negate(const Number& a) { return {-a.top, a.bottom}; }
Number round_down(const Number& a) { return {a.top / a.bottom}; }
Number round_up(const Number& a) { return {ceil_div(a.top, a.bottom)}; }
Number truncate(const Number& a) { return {choose(a.top >= 0, round_down(a).top, round_up(a).top)}; }
Number absolute(const Number& a) { return {max(a.top, -a.top), a.bottom}; }
Number same(const Number& a) { return a; }

Number add(const Number& a, const Number& b) { return {a.top * b.bottom + b.top * a.bottom, a.bottom * b.bottom}; }
Number subtract(const Number& a, const Number& b) { return add(a, negate(b)); }
Number multiply(const Number& a, const Number& b) { return {a.top * b.top, a.bottom * b.bottom}; }
Number divide(const Number& a, const Number& b) {
  const Size sign = choose(b.top >= 0, 1, -1);
  return {a.top * b.bottom * sign, a.bottom * b.top * sign};
}
Number floor_divide(const Number& a, const Number& b) { return {a.top * b.bottom / (a.bottom * b.top)}; }
Number ceil_divide(const Number& a, const Number& b) { return {ceil_div(a.top * b.bottom, a.bottom * b.top)}; }
Number modulo(const Number& a, const Number& b) { return {a.top * b.bottom % (a.bottom * b.top), a.bottom * b.bottom}; }
Number least(const Number& a, const Number& b) {
  return {min(a.top * b.bottom, b.top * a.bottom), a.bottom * b.bottom};
}
Number most(const Number& a, const Number& b) { return {max(a.top * b.bottom, b.top * a.bottom), a.bottom * b.bottom}; }

Number power(const Number& base, const Number& exponent) {
  constexpr int64_t kHighest = 8;
  require(exponent.bottom == 1 && certainly(absolute(exponent).top <= kHighest), "a size has an unusual exponent");
  Number result{1};
  for (int64_t left = absolute(exponent).top.constant(); left > 0; --left) result = bounded(multiply(result, base));
  return exponent.top.constant() < 0 ? divide({1}, result) : result;
}

// Whether `a` is `b` times something. Then to say that they differ is to say that the something is not 1.
bool is_multiple(const Size& a, const Size& b) { return b.range().max > 0 && !a.is_constant() && a % b == 0; }

Number truth(const Condition& holds, bool is_formality = false) {
  return {holds.bit(), 1, is_formality ? std::optional<Condition>(true) : std::nullopt};
}

Number equals(const Number& a, const Number& b) { return truth(equal(subtract(a, b).top, 0)); }
Number differs(const Number& a, const Number& b) {
  const bool is_indivisible = a.top.kind() == Size::Kind::kRemainder && b.top == 0 &&
                              is_multiple(a.top.operands()[1], a.top.operands()[0]);  // `n % (n*m) != 0`
  return truth(!equals(a, b).truth(), is_multiple(a.top, b.top) || is_multiple(b.top, a.top) || is_indivisible);
}
Number above(const Number& a, const Number& b) { return truth(subtract(a, b).top > 0, is_multiple(a.top, b.top)); }
Number at_least(const Number& a, const Number& b) {
  return truth(subtract(a, b).top >= 0, b.top % 2 == 0 && is_multiple(a.top, b.top / 2));
}
Number below(const Number& a, const Number& b) { return above(b, a); }
Number at_most(const Number& a, const Number& b) { return at_least(b, a); }
Number both(const Number& a, const Number& b) { return {(a.truth() & b.truth()).bit(), 1, a.demand() & b.demand()}; }
Number either(const Number& a, const Number& b) { return {(a.truth() | b.truth()).bit(), 1, a.demand() | b.demand()}; }

struct Infix {
  std::string_view sign;
  int level;
  Operation apply;
};

constexpr int kComparisonLevel = 2;
constexpr int kPowerLevel = 5;

// Tighter operators come first, so that `**` is tried before `*`.
constexpr auto kInfixes = std::to_array<Infix>({
    {"**", kPowerLevel, power},
    {"*", 4, multiply},
    {"//", 4, floor_divide},
    {"/", 4, divide},
    {"%", 4, modulo},
    {"+", 3, add},
    {"-", 3, subtract},
    {"==", kComparisonLevel, equals},
    {"!=", kComparisonLevel, differs},
    {">=", kComparisonLevel, at_least},
    {"<=", kComparisonLevel, at_most},
    {">", kComparisonLevel, above},
    {"<", kComparisonLevel, below},
    {"and", 1, both},
    {"or", 0, either},
});

// A function either changes its one argument, or combines all of them from the left.
struct Function {
  std::array<std::string_view, 7> names;
  Number (*change)(const Number&) = same;
  Operation combine = nullptr;
};

constexpr auto kFunctions = std::to_array<Function>({
    {{"Symbol", "Integer", "Float", "ToFloat", "Identity", "torch.sym_float", "float"}},
    {{"FloorToInt", "floor", "math.floor"}, round_down},
    {{"CeilToInt", "ceiling", "math.ceil"}, round_up},
    {{"TruncToInt", "TruncToFloat", "math.trunc", "int"}, truncate},
    {{"Abs", "abs"}, absolute},
    {{"Add"}, same, add},
    {{"Mul"}, same, multiply},
    {{"Rational", "IntTrueDiv", "FloatTrueDiv"}, same, divide},
    {{"FloorDiv", "CleanDiv"}, same, floor_divide},
    {{"CeilDiv"}, same, ceil_divide},
    {{"Mod", "PythonMod"}, same, modulo},
    {{"Pow", "PowByNatural", "FloatPow"}, same, power},
    {{"Min", "min", "torch.sym_min"}, same, least},
    {{"Max", "max", "torch.sym_max"}, same, most},
});

class Parser {
 public:
  Parser(std::string_view text, InputSize input_size) : in_(text), input_size_(std::move(input_size)) {}

  Number whole() {
    Number result = expression();
    in_.expect_end();
    return result;
  }

 private:
  Number expression() {
    Number first = binary(0);
    if (!in_.take("if")) return first;
    const Condition condition = binary(0).truth();
    in_.expect("else");
    const Scanner::Nested nested(in_);
    const Number second = expression();
    return {choose(condition, first.top, second.top), choose(condition, first.bottom, second.bottom)};
  }

  Number binary(int lowest_level) {
    const Scanner::Nested nested(in_);
    Number left = primary();
    while (true) {
      const auto* next = std::ranges::find_if(kInfixes, [&](const Infix& infix) { return in_.peek(infix.sign); });
      if (next == kInfixes.end() || next->level < lowest_level) return left;
      in_.expect(next->sign);
      left = bounded(next->apply(left, binary(next->level + 1)));
    }
  }

  Number primary() {
    if (const std::optional<int64_t> integer = in_.take_integer()) return {*integer};
    if (const std::optional<double> real = in_.take_float()) return fraction_of(*real);
    if (in_.take("-")) return negate(binary(kPowerLevel));
    if (in_.take("not")) return truth(!binary(kComparisonLevel).truth());
    if (in_.take("(")) return closed_by(")");
    if (in_.take("'")) return closed_by("'");  // SymPy quotes names and floats.
    const std::string_view name = in_.name("a size", ".");
    if (name == "True" || name == "False") return truth(name == "True");
    if (name == "L" && input_size_) return {input()};
    if (in_.take("(")) return call(name);
    // The symbols of inputs start with `s`. The others count something in the data, and may be 0.
    return {Size::symbol(std::string(name), name.starts_with('s') ? kInputSizeRange : kCountRange)};
  }

  Number closed_by(std::string_view close) {
    Number inner = expression();
    in_.expect(close);
    return inner;
  }

  Number call(std::string_view name) {
    const auto is_named = [&](const Function& known) { return std::ranges::count(known.names, name) > 0; };
    const auto* function = std::ranges::find_if(kFunctions, is_named);
    require(function != kFunctions.end(), "sizes that use `{}` are not supported", name);
    Number result = function->change(expression());
    while (in_.take(",")) {
      if (function->combine != nullptr) result = bounded(function->combine(result, expression()));
      else in_.name("an option", "=");  // As `positive=True`.
    }
    in_.expect(")");
    return result;
  }

  Size input() {
    std::vector<std::string> path;
    while (true) {
      if (in_.take(".size()[")) return input_size_(path, closed_by("]").top.constant());
      if (in_.take(".")) {
        path.emplace_back(in_.name("a field"));
      } else if (in_.take("[")) {
        const bool is_quoted = in_.take("'");
        path.emplace_back(in_.name("a key", " -./:"));
        in_.expect(is_quoted ? "']" : "]");
      } else {
        return input_size_(path, std::nullopt);
      }
    }
  }

  Scanner in_;
  InputSize input_size_;
};

}  // namespace

Size parse_size_expression(std::string_view text) { return round_down(Parser(text, nullptr).whole()).top; }

Condition parse_guard(std::string_view text, const InputSize& input_size) {
  return Parser(text, input_size).whole().demand();
}

bool is_formality(const Condition& guard) {
  return substitute(guard.bit(), [](const Size& at_least_one) { return at_least_one + 1; }) == 1;
}

}  // namespace torchport::exported
