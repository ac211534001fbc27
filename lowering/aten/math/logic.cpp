// Comparisons, and operators on truths and bits.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/scans.h"

namespace torchport {
namespace {

// Shifting is multiplying or dividing, since ONNX shifts only unsigned integers.
Tensor power_of_two(Tensor exponent) {
  const Tensor with_sign_bit = pad_axis(powers_of_two(), 0, 0, 1, least(kInt64));
  return take(with_sign_bit, 0, clamp(exponent, 0, 63));
}

Tensor shift_left(Tensor x, Tensor bits) {
  return cast(where((bits < 0) | (bits > 63), 0, cast(x, kInt64) * power_of_two(bits)), result_type({x, bits}));
}

Tensor shift_right(Tensor x, Tensor bits) {
  const Tensor shifted = floor_div(cast(x, kInt64), power_of_two(bits));
  return cast(where((bits < 0) | (bits > 62), -cast(x < 0, kInt64), shifted), result_type({x, bits}));
}

Tensor is_close(Tensor a, Tensor b, Tensor rtol, Tensor atol, bool equal_nan) {
  const Tensor error = abs(as_floating(a) - b);
  const Tensor close = (a == b) | (is_finite(error) & (error <= atol + abs(rtol * b)));
  return equal_nan ? close | (is_nan(a) & is_nan(b)) : close;
}

Condition holds_everywhere(Tensor truths) { return as_condition(reduce_all(truths, axes_of(truths))); }

Condition are_equal(Tensor a, Tensor b) {
  Condition same_shape = a.rank() == b.rank();
  for (int64_t axis = 0; possibly(same_shape) && axis < a.rank(); ++axis)
    same_shape = same_shape & equal(a.size(axis), b.size(axis));
  if (!possibly(same_shape)) return false;
  // Only what both have is compared, so that the model runs when the shapes differ.
  for (int64_t axis = 0; axis < a.rank(); ++axis) {
    const Size common = min(a.size(axis), b.size(axis));
    a = slice(a, axis, 0, common);
    b = slice(b, axis, 0, common);
  }
  return same_shape & holds_everywhere(a == b);
}

constexpr std::pair<const char*, Tensor (*)(Tensor, Tensor)> kBinary[] = {
    {"eq|prims::eq", [](Tensor a, Tensor b) { return a == b; }},
    {"ne|not_equal|prims::ne", [](Tensor a, Tensor b) { return a != b; }},
    {"lt|less|prims::lt", [](Tensor a, Tensor b) { return a < b; }},
    {"le|less_equal|prims::le", [](Tensor a, Tensor b) { return a <= b; }},
    {"gt|greater|prims::gt", [](Tensor a, Tensor b) { return a > b; }},
    {"ge|greater_equal|prims::ge", [](Tensor a, Tensor b) { return a >= b; }},
    {"bitwise_and|__and__|prims::bitwise_and", [](Tensor a, Tensor b) { return a & b; }},
    {"bitwise_or|__or__|prims::bitwise_or", [](Tensor a, Tensor b) { return a | b; }},
    {"bitwise_xor|__xor__|prims::bitwise_xor", [](Tensor a, Tensor b) { return a ^ b; }},
    {"bitwise_left_shift|__lshift__|prims::shift_left", shift_left},
    {"bitwise_right_shift|__rshift__|prims::shift_right_arithmetic", shift_right},
    {"logical_and", [](Tensor a, Tensor b) { return cast(a, kBool) & cast(b, kBool); }},
    {"logical_or", [](Tensor a, Tensor b) { return cast(a, kBool) | cast(b, kBool); }},
    {"logical_xor", [](Tensor a, Tensor b) { return cast(a, kBool) ^ cast(b, kBool); }},
};

}  // namespace

void lower_logic(Registry& lower) {
  for (const auto& [names, formula] : kBinary)
    lower(fmt::format("aten::{}(Tensor self, Tensor other) -> Tensor", names), formula);

  constexpr auto kCloseness = "Tensor self, Tensor other, float rtol=1e-05, float atol=1e-08, bool equal_nan=False";
  lower(fmt::format("aten::isclose({}) -> Tensor", kCloseness), is_close);
  lower(fmt::format("aten::allclose({}) -> bool", kCloseness),
        [](Tensor a, Tensor b, Tensor rtol, Tensor atol, bool equal_nan) {
          return holds_everywhere(is_close(a, b, rtol, atol, equal_nan));
        });
  lower("aten::equal(Tensor self, Tensor other) -> bool", are_equal);
}

}  // namespace torchport
