// Python's numbers.
//
// An int or a bool is an expression over sizes, so arithmetic on those adds nothing to the graph. A float goes through
// the builder, which works it out at once if its operands are known.
#include <cmath>
#include <numbers>
#include <numeric>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/ir/build/complex.h"

namespace torchport {
namespace {

using Int = const Size&;

bool is_int(const Value& value) { return value.is<Size>() || value.is<Condition>(); }

Tensor as_float(Tensor x) { return is_complex(x.dtype()) ? x : cast(x, kFloat64).as_number(); }

Size truncated_quotient(Int a, Int b) { return choose(equal((a < 0).bit(), (b < 0).bit()), a / b, ceil_div(a, b)); }

Size power(Int base, int64_t exponent) {
  require(exponent >= 0, "an int cannot be raised to the power {}", exponent);
  if (exponent == 0) return 1;
  const Size root = power(base, exponent / 2);
  return root * root * (exponent % 2 == 0 ? 1 : base);
}

// An operator that reads the same for two ints as for floats.
template <class Formula>
void lower_infix(Registry& lower, const char* name, Formula formula) {
  lower(fmt::format("{}(number a, number b) -> Scalar", name), [formula](const Value& a, const Value& b) -> Value {
    if (is_int(a) && is_int(b)) return formula(from_value<Size>(a), from_value<Size>(b));
    const Tensor left = as_float(from_value<Tensor>(a));
    return python_value(formula(left, as_float(from_value<Tensor>(b))));
  });
}

// What sizes and tensors spell differently.
Condition equal_to(Int a, Int b) { return equal(a, b); }
Tensor equal_to(Tensor a, Tensor b) { return a == b; }
Size floor_div(Int a, Int b) { return a / b; }
Size minimum(Int a, Int b) { return min(a, b); }
Size maximum(Int a, Int b) { return max(a, b); }

void lower_arithmetic(Registry& lower) {
  lower_infix(lower, "aten::add", [](auto a, auto b) { return a + b; });
  lower_infix(lower, "aten::sub", [](auto a, auto b) { return a - b; });
  lower_infix(lower, "aten::mul", [](auto a, auto b) { return a * b; });
  lower_infix(lower, "aten::floordiv", [](auto a, auto b) { return floor_div(a, b); });
  lower_infix(lower, "aten::remainder", [](auto a, auto b) { return a % b; });
  lower_infix(lower, "prim::min", [](auto a, auto b) { return minimum(a, b); });
  lower_infix(lower, "prim::max", [](auto a, auto b) { return maximum(a, b); });
  lower_infix(lower, "aten::eq", [](auto a, auto b) { return equal_to(a, b); });
  lower_infix(lower, "aten::ne", [](auto a, auto b) { return !equal_to(a, b); });
  lower_infix(lower, "aten::lt", [](auto a, auto b) { return a < b; });
  lower_infix(lower, "aten::le", [](auto a, auto b) { return a <= b; });
  lower_infix(lower, "aten::gt", [](auto a, auto b) { return a > b; });
  lower_infix(lower, "aten::ge", [](auto a, auto b) { return a >= b; });

  lower("aten::neg.int(int a) -> int", [](Int a) { return -a; });
  lower("aten::neg(number a) -> Scalar", [](Tensor a) { return -a; });
  lower("prim::abs.int(int a) -> int", [](Int a) { return max(a, -a); });
  lower("prim::abs(Scalar a) -> Scalar", [](Tensor a) { return abs(a); });
  lower("aten::div(number a, number b) -> float", [](Tensor a, Tensor b) { return a / b; });
  lower("aten::__round_to_zero_floordiv(int a, int b) -> int", truncated_quotient);
  lower("aten::divmod.int(int x, int y) -> (int, int)", [](Int x, Int y) { return std::pair(x / y, x % y); });
  lower("aten::divmod(number x, number y) -> (float, float)",
        [](Tensor x, Tensor y) { return std::pair(python_value(floor_div(x, y)), python_value(x % y)); });
  // TorchScript's `**` gives a float even of two ints.
  lower("aten::pow(number a, number b) -> float", [](const Value& a, const Value& b) {
    const Size* exponent = b.get_if<Size>();
    if (is_int(a) && exponent != nullptr && (*exponent == 2 || *exponent == 3) && !from_value<Size>(a).is_constant())
      return as_float(power(from_value<Size>(a), exponent->constant()));
    return pow(as_float(from_value<Tensor>(a)), from_value<Tensor>(b));
  });
}

void lower_logic(Registry& lower) {
  using Bool = const Condition&;
  lower("aten::__not__(bool self) -> bool", [](Bool self) { return !self; });
  lower("aten::__and__.bool(bool a, bool b) -> bool", [](Bool a, Bool b) { return a & b; });
  lower("aten::__or__.bool(bool a, bool b) -> bool", [](Bool a, Bool b) { return a | b; });
  lower("aten::__xor__.bool(bool a, bool b) -> bool", [](Bool a, Bool b) { return !equal(a.bit(), b.bit()); });
  lower("aten::__and__.int(number a, number b) -> int", [](Tensor a, Tensor b) { return a & b; });
  lower("aten::__or__.int(number a, number b) -> int", [](Tensor a, Tensor b) { return a | b; });
  lower("aten::__xor__.int(number a, number b) -> int", [](Tensor a, Tensor b) { return a ^ b; });
  lower("aten::__lshift__.int(int a, int b) -> int", [](Int a, int64_t b) { return a * power(2, b); });
  lower("aten::__rshift__.int(int a, int b) -> int", [](Int a, int64_t b) { return a / power(2, b); });

  lower("aten::__range_length(int lo, int hi, int step) -> int",
        [](Int low, Int high, Int step) { return max(ceil_div(high - low, step), 0); });
  lower("aten::__derive_index(int index, int start, int step) -> int",
        [](Int index, Int start, Int step) { return start + index * step; });
}

Tensor only_number(Tensor x) {
  require(possibly(equal(x.numel(), 1)), "{} cannot be used as one number", x.type());
  return reshape(x, {}).as_number();
}

void lower_conversions(Registry& lower) {
  lower("aten::Int|IntImplicit(Scalar a) -> int",
        [](const Value& a) { return is_int(a) ? from_value<Size>(a) : as_size(from_value<Tensor>(a)); });
  lower("aten::Float|FloatImplicit(Scalar a) -> float", [](Tensor a) { return as_float(only_number(a)); });
  lower("aten::Bool|is_nonzero(Scalar self) -> bool", [](Tensor self) { return as_condition(self); });
  lower("aten::item|_local_scalar_dense(Scalar self) -> Scalar", only_number);
  lower("aten::ScalarImplicit|prims::item(Scalar a) -> Scalar", only_number);
  lower("aten::Complex(Scalar x, Scalar y=0) -> Scalar", [](Tensor x, Tensor y) {
    return is_complex(x.dtype()) ? only_number(x) : make_complex(cast(x, kFloat64), cast(y, kFloat64)).as_number();
  });
  lower("prim::NumToTensor(Scalar a) -> Tensor", [](Tensor a) { return a.as_number(false); });
}

// Of `math`, the functions that the builder has.
void lower_math_functions(Registry& lower) {
  using enum ir::Function;
  for (const ir::Function function : {kSqrt, kExp, kExpm1, kLog, kLog1p, kSin, kCos, kTan, kAsin, kAcos, kAtan, kSinh,
                                      kCosh, kTanh, kAsinh, kAcosh, kAtanh, kErf, kRound}) {
    lower(fmt::format("aten::{}(number a) -> float", info(function).name),
          [function](Tensor a) { return apply(function, {as_float(a)}); });
  }
  lower("aten::floor(number a) -> int", [](Tensor a) { return as_size(floor(a)); });
  lower("aten::ceil(number a) -> int", [](Tensor a) { return as_size(ceil(a)); });
  lower("aten::fabs(number a) -> float", [](Tensor a) { return abs(as_float(a)); });
  lower("aten::degrees(number a) -> float", [](Tensor a) { return a * (180 / std::numbers::pi); });
  lower("aten::radians(number a) -> float", [](Tensor a) { return a * (std::numbers::pi / 180); });
  lower("aten::isnan(number a) -> bool", [](Tensor a) { return as_condition(is_nan(a)); });
  lower("aten::isinf(number a) -> bool", [](Tensor a) { return as_condition(is_inf(a)); });
  lower("aten::isfinite(number a) -> bool", [](Tensor a) { return abs(a) < kInfinity; });
  lower("aten::log(number a, number b) -> float", [](Tensor a, Tensor b) { return log(a) / log(b); });
  lower("aten::atan2(number a, number b) -> float", [](Tensor a, Tensor b) { return atan2(as_float(a), b); });
  lower("aten::fmod(number a, number b) -> float", [](Tensor a, Tensor b) { return fmod(as_float(a), b); });
  lower("aten::copysign(number a, number b) -> float",
        [](Tensor a, Tensor b) { return copy_sign(cast(a, kFloat64), b).as_number(); });
}

// The rest of `math` needs operands that are known now.
void lower_known_functions(Registry& lower) {
  lower("aten::log10(number a) -> float", [](double a) { return std::log10(a); });
  lower("aten::erfc(number a) -> float", [](double a) { return std::erfc(a); });
  lower("aten::gamma(number a) -> float", [](double a) { return std::tgamma(a); });
  lower("aten::lgamma(number a) -> float", [](double a) { return std::lgamma(a); });
  lower("aten::mathremainder(number a, number b) -> float", [](double a, double b) { return std::remainder(a, b); });
  lower("aten::ldexp(float x, int i) -> float", [](double x, double i) { return x * std::exp2(i); });
  lower("aten::modf(float a) -> (float, float)", [](double a) { return std::pair(std::fmod(a, 1), std::trunc(a)); });
  lower("aten::gcd.int(int a, int b) -> int", [](int64_t a, int64_t b) { return std::gcd(a, b); });
  lower("aten::factorial(int a) -> int", [](int64_t a) {
    require(a >= 0, "{} has no factorial", a);
    Size product = 1;
    for (int64_t factor = 2; factor <= a; ++factor) product *= factor;
    return product;
  });
}

}  // namespace

void lower_numbers(Registry& lower) {
  lower_arithmetic(lower);
  lower_logic(lower);
  lower_conversions(lower);
  lower_math_functions(lower);
  lower_known_functions(lower);
}

}  // namespace torchport
