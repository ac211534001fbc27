// Sizes and types as text, in Python's spelling: `(height+1)//2`, `float32[batch,3]`.
#include "graph/size_text.h"

#include <algorithm>
#include <array>

#include "graph/error.h"
#include "graph/polynomial.h"

namespace torchport {
namespace {

using enum Size::Kind;

// Shared operands can make the text exponentially longer than the expression.
constexpr size_t kLongestText = 4000;

std::string grouped(const Size& size) {
  const bool is_tight = size.kind() <= kSymbol || size.kind() == kMin || size.kind() == kMax;
  return is_tight ? to_string(size) : "(" + to_string(size) + ")";
}

// `size` compared with zero, with what it subtracts moved to the right.
std::string relation(const Size& size, std::string_view equal_or_above, std::string_view equal_or_below) {
  Polynomial added;
  for (const Term& term : Polynomial::of(size).terms)
    if (term.coefficient > 0) added.terms.push_back(term);
  const Size left = std::move(added).size();
  const auto side = [](const Size& part) { return part.kind() >= kChoice ? grouped(part) : to_string(part); };
  if (left == 0) return relation(-size, equal_or_below, equal_or_above);
  return fmt::format("{}{}{}", side(left), equal_or_above, side(left - size));
}

std::string spell(const Size& size) {
  const std::vector<Size> in = size.operands();
  switch (size.kind()) {
    case kConstant: return std::to_string(size.constant());
    case kSymbol: return size.name();
    case kSum: {
      std::string text;
      for (const Size& term : in) {
        const std::string part = term.kind() >= kChoice ? grouped(term) : to_string(term);
        text += text.empty() || part.starts_with('-') ? part : "+" + part;
      }
      return text;
    }
    case kProduct: return in[0] == -1 ? "-" + join(std::span(in).subspan(1), "*", grouped) : join(in, "*", grouped);
    case kQuotient:
    case kRemainder: {
      const bool is_negative = in[0].is_constant() && in[0].constant() < 0;
      const std::string top = is_negative ? fmt::format("({})", in[0]) : grouped(in[0]);
      return top + (size.kind() == kQuotient ? "//" : "%") + grouped(in[1]);
    }
    case kMin: return fmt::format("min({})", join(in, ","));
    case kMax: return fmt::format("max({})", join(in, ","));
    case kChoice: return fmt::format("{}?{}:{}", Condition(in[0]), grouped(in[1]), grouped(in[2]));
    case kIsZero: return relation(in[0], "==", "==");
    case kIsNonNegative: return relation(in[0], ">=", "<=");
  }
  return "";
}

class SizeParser {
 public:
  SizeParser(Scanner& in, const SymbolReader& read_symbol) : in_(in), read_symbol_(read_symbol) {}

  Size choice() {
    const Scanner::Nested nested(in_);
    Size first = binary(0);
    if (!in_.take("?")) return first;
    const Size then = choice();
    in_.expect(":");
    return choose(Condition(first), then, choice());
  }

 private:
  struct Infix {
    std::string_view sign;
    int level;
    Size (*apply)(const Size&, const Size&);
  };
  static constexpr int kTightest = 4;

  Size binary(int level) {
    static constexpr auto kInfixes = std::to_array<Infix>({
        {"or", 0, [](auto& a, auto& b) { return (Condition(a) | Condition(b)).bit(); }},
        {"and", 1, [](auto& a, auto& b) { return (Condition(a) & Condition(b)).bit(); }},
        {"==", 2, [](auto& a, auto& b) { return equal(a, b).bit(); }},
        {"!=", 2, [](auto& a, auto& b) { return (!equal(a, b)).bit(); }},
        {">=", 2, [](auto& a, auto& b) { return (a >= b).bit(); }},
        {"<=", 2, [](auto& a, auto& b) { return (a <= b).bit(); }},
        {">", 2, [](auto& a, auto& b) { return (a > b).bit(); }},
        {"<", 2, [](auto& a, auto& b) { return (a < b).bit(); }},
        {"+", 3, [](auto& a, auto& b) { return a + b; }},
        {"-", 3, [](auto& a, auto& b) { return a - b; }},
        {"*", 4, [](auto& a, auto& b) { return a * b; }},
        {"//", 4, [](auto& a, auto& b) { return a / b; }},
        {"%", 4, [](auto& a, auto& b) { return a % b; }},
    });
    if (level > kTightest) return primary();
    Size left = binary(level + 1);
    const auto comes_next = [&](const Infix& infix) { return infix.level == level && in_.take(infix.sign); };
    for (const Infix* infix = nullptr; (infix = std::ranges::find_if(kInfixes, comes_next)) != kInfixes.end();)
      left = infix->apply(left, binary(level + 1));
    return left;
  }

  Size primary() {
    const Scanner::Nested nested(in_);
    if (const std::optional<int64_t> number = in_.take_integer()) return *number;
    if (in_.take("-")) return -primary();
    if (in_.take("(")) {
      Size inner = choice();
      in_.expect(")");
      return inner;
    }
    const std::string_view name = in_.name("a size");
    if ((name != "min" && name != "max") || !in_.take("(")) return read_symbol_(name);
    Size result = choice();
    while (in_.take(",")) result = name == "min" ? min(result, choice()) : max(result, choice());
    in_.expect(")");
    return result;
  }

  Scanner& in_;
  const SymbolReader& read_symbol_;
};

}  // namespace

std::string to_string(const Size& size) {
  std::string text = spell(size);
  require(text.size() <= kLongestText, "a size takes more than {} characters to write", kLongestText);
  return text;
}

std::string to_string(const Condition& condition) {
  const Size& bit = condition.bit();
  if (bit.is_constant()) return bit == 1 ? "1" : "0";
  if (bit.kind() == kMin || bit.kind() == kMax) {
    const auto part = [](const Size& operand) { return "(" + to_string(Condition(operand)) + ")"; };
    return join(bit.operands(), bit.kind() == kMin ? " and " : " or ", part);
  }
  if (const Size opposite = 1 - bit; opposite.kind() == kIsZero) return relation(opposite.operands()[0], "!=", "!=");
  return bit.kind() == kChoice ? grouped(bit) : to_string(bit);
}

Size input_symbol(std::string_view name) { return Size::symbol(std::string(name)); }

Size parse_size(Scanner& in, const SymbolReader& read_symbol) { return SizeParser(in, read_symbol).choice(); }

Shape parse_shape(Scanner& in, const SymbolReader& read_symbol) {
  Shape shape;
  in.list("[", "]", [&] { shape.push_back(parse_size(in, read_symbol)); });
  return shape;
}

TensorType parse_tensor_type(Scanner& in, const SymbolReader& read_symbol) {
  const std::string_view name = in.name("a dtype");
  const std::optional<DType> dtype = dtype_named(name);
  require(dtype.has_value(), "`{}` is not a dtype", name);
  return {*dtype, parse_shape(in, read_symbol)};
}

}  // namespace torchport
