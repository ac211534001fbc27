// Arithmetic between tensors, and choosing between their elements.
//
// A Python number may stand for any tensor here, so one schema serves for `add.Tensor` and `add.Scalar` alike.
#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"

namespace torchport {
namespace {

using std::numbers::ln2;

// `alpha` has no say in the dtype.
Tensor scaled(Tensor x, Tensor alpha, Tensor neighbour) {
  const DType dtype = result_type({x, neighbour});
  return known_number(alpha) == 1.0 ? x : cast(cast(x, dtype) * alpha, dtype);
}
Tensor add(Tensor self, Tensor other, Tensor alpha) { return self + scaled(other, alpha, self); }
Tensor subtract(Tensor self, Tensor other, Tensor alpha) { return self - scaled(other, alpha, self); }

Tensor divide(Tensor self, Tensor other, optional<std::string_view> rounding_mode) {
  if (!rounding_mode) return self / other;
  if (rounding_mode == "floor") return floor_div(self, other);
  require(rounding_mode == "trunc", "`{}` is not a rounding mode", *rounding_mode);
  return trunc(trunc_div(self, other));
}

Tensor power(Tensor self, Tensor exponent) {
  const optional<double> number = exponent.is_number() ? known_number(exponent) : std::nullopt;
  if (number == 0.5) return sqrt(self);
  if (number == -0.5) return rsqrt(self);
  return pow(self, exponent);
}

Tensor float_power(Tensor self, Tensor exponent) {
  const DType dtype = promote(result_type({self, exponent}), kFloat64);
  return pow(cast(self, dtype), cast(exponent, dtype));
}

Tensor clamp_to(Tensor self, optional<Tensor> low, optional<Tensor> high) {
  require(low || high, "there is no bound to clamp to");
  return low && high ? clamp(self, *low, *high) : low ? maximum(self, *low) : minimum(self, *high);
}

Tensor replace_non_finite(Tensor self, optional<Tensor> nan, optional<Tensor> posinf, optional<Tensor> neginf) {
  require(!is_complex(self.dtype()), "this does not convert for complex tensors");
  if (!is_floating(self.dtype())) return self;
  const Tensor above = where(self == kInfinity, posinf.value_or(highest_value(self.dtype())), self);
  const Tensor below = where(self == -kInfinity, neginf.value_or(lowest_value(self.dtype())), above);
  return where(is_nan(self), nan.value_or(0), below);
}

struct Binary {
  const char* names;
  Tensor (*formula)(Tensor, Tensor);
};

constexpr Binary kOnNumbers[] = {
    {"mul|multiply|prims::mul", [](Tensor a, Tensor b) { return a * b; }},
    {"div|divide|true_divide", [](Tensor a, Tensor b) { return a / b; }},
    {"remainder|prims::remainder", [](Tensor a, Tensor b) { return a % b; }},
    {"floor_divide", floor_div},
    {"fmod|prims::fmod", fmod},
    {"maximum|max|prims::maximum", maximum},
    {"minimum|min|prims::minimum", minimum},
    {"fmax|prims::fmax", [](Tensor a, Tensor b) { return where(is_nan(b) | (a > b), a, b); }},
    {"fmin|prims::fmin", [](Tensor a, Tensor b) { return where(is_nan(b) | (a < b), a, b); }},
    {"atan2|arctan2|prims::atan2", atan2},
    {"copysign", copy_sign},
};

constexpr Binary kOnFloats[] = {
    {"hypot|prims::hypot", hypot},
    {"logaddexp", log_add_exp},
    {"logaddexp2", [](Tensor a, Tensor b) { return log_add_exp(a * ln2, b * ln2) / ln2; }},
    {"xlogy|special_xlogy", [](Tensor x, Tensor y) { return where(is_nan(y), y, times_log(x, log(y))); }},
    {"special_xlog1py", [](Tensor x, Tensor y) { return where(is_nan(y), y, times_log(x, log1p(y))); }},
};

}  // namespace

void lower_arithmetic(Registry& lower) {
  // Until PyTorch 1.6, integers divided to integers.
  lower("aten::div(Tensor self, Tensor other) -> Tensor", trunc_div).before_version = 4;
  for (const Binary& row : kOnNumbers)
    lower(fmt::format("aten::{}(Tensor self, Tensor other) -> Tensor", row.names), row.formula);
  for (const Binary& row : kOnFloats) {
    lower(fmt::format("aten::{}(Tensor self, Tensor other) -> Tensor", row.names),
          [&row](Tensor self, Tensor other) { return in_floats(row.formula, self, other); });
  }

  lower("aten::add|prims::add(Tensor self, Tensor other, Scalar alpha=1) -> Tensor", add);
  lower("aten::sub|subtract|prims::sub(Tensor self, Tensor other, Scalar alpha=1) -> Tensor", subtract);
  lower("aten::rsub(Tensor self, Tensor other, Scalar alpha=1) -> Tensor",
        [](Tensor self, Tensor other, Tensor alpha) { return subtract(other, self, alpha); });
  lower("aten::_add_relu(Tensor self, Tensor other, Scalar alpha=1) -> Tensor",
        [](Tensor self, Tensor other, Tensor alpha) { return relu(add(self, other, alpha)); });
  lower("aten::div|divide(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor", divide);
  lower("prims::div(Tensor self, Tensor other) -> Tensor", trunc_div);
  lower("prims::pow(Tensor self, Tensor other) -> Tensor", power);
  lower("aten::pow(Tensor self, Tensor exponent) -> Tensor", power);
  lower("aten::float_power(Tensor self, Tensor exponent) -> Tensor", float_power);
  lower("aten::addcmul(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
        [](Tensor self, Tensor a, Tensor b, Tensor value) { return add(self, a * b, value); });
  lower("aten::addcdiv(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor",
        [](Tensor self, Tensor a, Tensor b, Tensor value) { return add(self, a / b, value); });
  lower("aten::lerp(Tensor self, Tensor end, Tensor weight) -> Tensor", lerp);

  lower("aten::where(Tensor condition, Tensor self, Tensor other) -> Tensor", where);
  lower("prims::where(Tensor pred, Tensor a, Tensor b) -> Tensor", where);
  lower("aten::clamp|clip(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor", clamp_to);
  lower("aten::clamp_min(Tensor self, Tensor min) -> Tensor", maximum);
  lower("aten::clamp_max(Tensor self, Tensor max) -> Tensor", minimum);
  lower("aten::heaviside(Tensor self, Tensor values) -> Tensor",
        [](Tensor self, Tensor values) { return where(self == 0, values, self > 0); });
  lower("aten::nan_to_num(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor",
        replace_non_finite);
}

}  // namespace torchport
