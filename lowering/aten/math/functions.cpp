// Elementary functions of one tensor, and activations.
#include <cmath>
#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/random.h"

namespace torchport {
namespace {

using enum ir::Function;
using std::numbers::pi;

// Those that the IR has.
constexpr std::pair<const char*, ir::Function> kFunctions[] = {
    {"neg|negative|prims::neg", kNeg},
    {"abs|absolute|prims::abs", kAbs},
    {"floor|prims::floor", kFloor},
    {"ceil|prims::ceil", kCeil},
    {"round|prims::round", kRound},
    {"sqrt|prims::sqrt", kSqrt},
    {"rsqrt|prims::rsqrt", kRsqrt},
    {"reciprocal|prims::reciprocal", kReciprocal},
    {"exp|prims::exp", kExp},
    {"expm1|special_expm1|prims::expm1", kExpm1},
    {"log|prims::log", kLog},
    {"log1p|special_log1p|prims::log1p", kLog1p},
    {"sin|prims::sin", kSin},
    {"cos|prims::cos", kCos},
    {"tan|prims::tan", kTan},
    {"asin|arcsin|prims::asin", kAsin},
    {"acos|arccos|prims::acos", kAcos},
    {"atan|arctan|prims::atan", kAtan},
    {"sinh|prims::sinh", kSinh},
    {"cosh|prims::cosh", kCosh},
    {"tanh|prims::tanh", kTanh},
    {"asinh|arcsinh|prims::asinh", kAsinh},
    {"acosh|arccosh|prims::acosh", kAcosh},
    {"atanh|arctanh|prims::atanh", kAtanh},
    {"erf|special_erf|prims::erf", kErf},
    {"isnan", kIsNan},
    {"isinf", kIsInf},
    {"logical_not", kNot},
    {"bitwise_not|prims::bitwise_not", kBitNot},
    {"relu", kRelu},
    {"sigmoid|special_expit", kSigmoid},
    {"silu", kSilu},
    {"mish", kMish},
    {"hardsigmoid", kHardSigmoid},
    {"hardswish", kHardSwish},
};

struct Formula {
  const char* names;
  Tensor (*formula)(Tensor);
};

constexpr Formula kFormulasOnNumbers[] = {
    {"sign|sgn|prims::sign", [](Tensor x) { return where(is_nan(x), false, sign(x)); }},
    {"trunc|fix|prims::trunc", trunc},
    {"frac", [](Tensor x) { return x - trunc(x); }},
    {"square", [](Tensor x) { return square(x.dtype() == kBool ? cast(x, kInt64) : x); }},
    {"signbit|prims::signbit", sign_bit},
    {"isfinite|prims::isfinite", is_finite},
    {"isposinf", [](Tensor x) { return x == kInfinity; }},
    {"isneginf", [](Tensor x) { return x == -kInfinity; }},
    {"relu6", [](Tensor x) { return clamp(x, 0, 6); }},
};

constexpr Formula kFormulasOnFloats[] = {
    {"exp2|special_exp2|prims::exp2", [](Tensor x) { return pow(2, x); }},
    {"log10|prims::log10", [](Tensor x) { return log(x) / std::numbers::ln10; }},
    {"log2|prims::log2", [](Tensor x) { return log(x) / std::numbers::ln2; }},
    {"deg2rad", [](Tensor x) { return x * (pi / 180); }},
    {"rad2deg", [](Tensor x) { return x * (180 / pi); }},
    {"sinc|special_sinc", [](Tensor x) { return where(x == 0, 1, sin(x * pi) / (x * pi)); }},
    {"special_entr", [](Tensor x) { return where(x < 0, -kInfinity, times_log(-x, log(x))); }},
    {"log_sigmoid", log_sigmoid},
};

Tensor round_to(Tensor x, int64_t decimals) {
  if (decimals == 0) return round(x);
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals)));
  return in_floats([&](Tensor y) { return decimals > 0 ? round(y * scale) / scale : round(y / scale) * scale; }, x);
}

Tensor logit(Tensor x, optional<Tensor> eps) {
  const auto formula = [&](Tensor p) {
    if (eps) p = where(p < *eps, *eps, minimum(p, 1 - *eps));
    return log(p / (1 - p));
  };
  return in_floats(formula, x);
}

Tensor elu(Tensor x, Tensor alpha, Tensor scale, Tensor input_scale) {
  if (known_number(input_scale) == 1.0) return apply(kElu, {x, alpha}) * scale;
  return where(x > 0, x, alpha * expm1(x * input_scale)) * scale;
}

Tensor leaky_relu(Tensor x, Tensor slope) { return apply(kLeakyRelu, {x, slope}); }

Tensor randomized_relu(Tensor x, Tensor lower, Tensor upper, bool training) {
  const Tensor share = training ? cast(random_uniform(x.shape()), x.dtype()) : 0.5;
  return leaky_relu(x, lower + (upper - lower) * share);
}

Tensor softplus_up_to(Tensor x, Tensor beta, Tensor threshold) {
  const Tensor curve = softplus(x * beta) / beta;
  // Beyond the usual threshold only float64 can tell the curve from the line.
  return x.dtype() != kFloat64 && known_number(threshold) >= 20.0 ? curve : where(x * beta > threshold, x, curve);
}

Tensor gated_linear_unit(Tensor x, int64_t dim) {
  const Size half = x.size(dim) / 2;
  assume(equal(x.size(dim) % 2, 0));
  return slice(x, dim, 0, half) * sigmoid(slice(x, dim, half, half));
}

void lower_activations(Registry& lower) {
  lower("aten::gelu(Tensor self, *, str approximate='none') -> Tensor", [](Tensor x, std::string_view approximate) {
    require(approximate == "none" || approximate == "tanh", "`{}` is not an approximation of GELU", approximate);
    return apply(approximate == "tanh" ? kGeluTanh : kGelu, {x});
  });
  lower("aten::glu(Tensor self, int dim=-1) -> Tensor", gated_linear_unit);
  lower("aten::softplus(Tensor self, Scalar beta=1, Scalar threshold=20) -> Tensor", softplus_up_to);
  lower("aten::log_sigmoid_forward(Tensor self) -> (Tensor, Tensor)",
        [](Tensor x) { return std::pair(log_sigmoid(x), exp(-abs(x))); });

  lower("aten::elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1) -> Tensor", elu);
  lower("aten::celu(Tensor self, Scalar alpha=1) -> Tensor",
        [](Tensor x, Tensor alpha) { return elu(x, alpha, 1, 1 / alpha); });
  lower("aten::selu(Tensor self) -> Tensor",
        [](Tensor x) { return elu(x, 1.6732632423543772, 1.0507009873554805, 1); });

  lower("aten::leaky_relu(Tensor self, Scalar negative_slope=0.01) -> Tensor", leaky_relu);
  lower("aten::_prelu_kernel(Tensor self, Tensor weight) -> Tensor", leaky_relu);
  lower("aten::prelu(Tensor self, Tensor weight) -> Tensor", [](Tensor x, Tensor weight) {
    return leaky_relu(x, x.rank() < 2 || weight.numel() == 1 ? reshape(weight, {}) : along_axis(weight, 1, x.rank()));
  });
  constexpr auto kSlopes =
      "Scalar lower=0.125, Scalar upper=0.3333333333333333, bool training=False, Generator? generator=None";
  lower(fmt::format("aten::rrelu(Tensor self, {}) -> Tensor", kSlopes), randomized_relu);
  lower(fmt::format("aten::rrelu_with_noise(Tensor self, Tensor noise, {}) -> Tensor", kSlopes),
        [](Tensor x, Tensor /*noise*/, Tensor low, Tensor high, bool training) {
          return randomized_relu(x, low, high, training);
        });

  lower("aten::hardtanh(Tensor self, Scalar min_val=-1, Scalar max_val=1) -> Tensor",
        [](Tensor x, Tensor low, Tensor high) { return clamp(x, cast(low, x.dtype()), cast(high, x.dtype())); });
  lower("aten::threshold(Tensor self, Scalar threshold, Scalar value) -> Tensor",
        [](Tensor x, Tensor limit, Tensor value) {
          return where(x <= cast(limit, x.dtype()), cast(value, x.dtype()), x);
        });
  lower("aten::hardshrink(Tensor self, Scalar lambd=0.5) -> Tensor",
        [](Tensor x, Tensor limit) { return where(abs(x) <= limit, 0, x); });
  lower("aten::softshrink(Tensor self, Scalar lambd=0.5) -> Tensor",
        [](Tensor x, Tensor limit) { return x - clamp(x, -limit, limit); });
}

}  // namespace

void lower_functions(Registry& lower) {
  const auto schema = [](const char* names) { return fmt::format("aten::{}(Tensor self) -> Tensor", names); };
  for (const auto& row : kFunctions) lower(schema(row.first), [&row](Tensor x) { return apply(row.second, {x}); });
  for (const Formula& row : kFormulasOnNumbers) lower(schema(row.names), row.formula);
  for (const Formula& row : kFormulasOnFloats)
    lower(schema(row.names), [&row](Tensor x) { return in_floats(row.formula, x); });
  lower("prims::cbrt(Tensor self) -> Tensor", [](Tensor x) { return copy_sign(pow(abs(x), 1.0 / 3), x); });
  lower("aten::positive(Tensor(a) self) -> Tensor(a)", [](Tensor x) { return x; });
  lower("aten::round|special_round(Tensor self, *, int decimals=0) -> Tensor", round_to);
  lower("aten::logit|special_logit(Tensor self, float? eps=None) -> Tensor", logit);
  lower_activations(lower);
}

}  // namespace torchport
