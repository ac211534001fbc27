// The composite elementwise functions, in terms of simpler ones.
#include <numbers>

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/elementwise.h"

namespace torchport::ir {
namespace {

using enum Function;
using std::numbers::pi;

Tensor round_to_even(Tensor x) {
  const Tensor below = floor(x);
  const Tensor is_odd = floor(below / 2) * 2 != below;
  return where((x - below > 0.5) | ((x - below == 0.5) & is_odd), below + 1, below);
}

// Both divide out the rounding error of forming a number near 1 (Kahan).
Tensor careful_log1p(Tensor x) {
  const Tensor sum = 1 + x;
  return where(sum == 1, x, where(abs(x) < 0.5, log(sum) * (x / (sum - 1)), log(sum)));
}
Tensor careful_expm1(Tensor x) {
  const Tensor power = exp(x);
  return where(power == 1, x, where(abs(x) < 0.5, (power - 1) * (x / log(power)), power - 1));
}

// Whether truncating division rounded up, which is when it leaves a rest whose sign is not the divisor's.
Tensor rounded_up(Tensor a, Tensor b) {
  const Tensor rest = fmod(a, b);
  return (rest != 0) & ((rest < 0) != (b < 0));
}

Tensor divide_rounding_down(Tensor a, Tensor b) {
  const Tensor correction = cast(rounded_up(a, b), a.dtype());
  if (is_integer(a.dtype())) return trunc_div(a, b) - correction;
  return where(b == 0, a / b, round((a - fmod(a, b)) / b) - correction);
}

Tensor truncated_rest(Tensor a, Tensor b) {
  if (is_integer(a.dtype())) return a - trunc_div(a, b) * b;
  return where(is_inf(b) & !is_inf(a), a, a - trunc(a / b) * b);
}

Tensor angle_of(Tensor y, Tensor x) {
  const Tensor both_alike = ((y == 0) & (x == 0)) | (is_inf(y) & is_inf(x));
  const Tensor base = atan(where(both_alike, cast(is_inf(y), y.dtype()), abs(y / x)));
  return copy_sign(where(sign_bit(x), pi - base, base), y);
}

// Spreads the bits over a new last axis, lowest first.
Tensor and_bit_by_bit(Tensor a, Tensor b) {
  const int64_t width = std::min<int64_t>(8 * element_size(a.dtype()), 63);
  Ints powers;
  for (int64_t bit = 0; bit < width; ++bit) powers.push_back(int64_t{1} << bit);
  const Tensor weights = constant(powers);
  const auto bits = [&](Tensor x) { return floor_div(unsqueeze(cast(x, kInt64), -1), weights) % 2; };
  const Tensor low = reduce_sum(bits(a) * bits(b) * weights, {-1});
  return cast(width < 63 ? low : low + cast((a < 0) & (b < 0), kInt64) * std::numeric_limits<int64_t>::min(),
              a.dtype());
}

// Squares and multiplies.
Tensor integer_power(Tensor base, Tensor exponent) {
  const auto step = [](const Size& /*index*/, const Tensors& now) -> Tensors {
    return {now[0] * where(now[2] % 2 == 1, now[1], 1), now[1] * now[1], trunc_div(now[2], 2)};
  };
  const auto has_bits = [](const Tensors& now) { return reduce_any(now[2], axes_of(now[2])); };
  Tensors state{full(broadcast(base.shape(), exponent.shape()), 1, base.dtype()), base, exponent};
  while (known_number(has_bits(state)) == 1.0) state = step(0, state);
  if (!known_number(has_bits(state))) state = repeat_while(64, has_bits, state, step);
  if (known_number(reduce_any(exponent < 0, axes_of(exponent))) == 0.0) return state[0];
  return where((exponent < 0) & (abs(base) != 1), 0, state[0]);
}

std::optional<Tensor> formula(Function function, Tensor x, Tensor y, Tensor z) {
  switch (function) {
    case kRound: return round_to_even(x);
    case kSign: return cast(x > 0, x.dtype()) - cast(x < 0, x.dtype());
    case kReciprocal: return 1 / x;
    case kRsqrt: return reciprocal(sqrt(x));
    case kExpm1: return careful_expm1(x);
    case kLog1p: return careful_log1p(x);
    case kSinh: return (expm1(x) - expm1(-x)) / 2;
    case kCosh: return (exp(x) + exp(-x)) / 2;
    case kAsinh:
      return sign(x) *
             where(abs(x) > 1e8, log(abs(x)) + std::numbers::ln2, log1p(abs(x) + x * x / (1 + sqrt(1 + x * x))));
    case kAcosh: return log(x + sqrt(x - 1) * sqrt(x + 1));
    case kAtanh: return (log1p(x) - log1p(-x)) / 2;
    case kIsNan: return x != x;  // NOLINT(misc-redundant-expression)
    case kIsInf: return abs(x) == kInfinity;
    case kRelu: return maximum(x, 0);
    case kSigmoid: return 1 / (1 + exp(-x));
    case kSilu: return x * sigmoid(x);
    case kSoftplus: return relu(x) + log1p(exp(-abs(x)));
    case kMish: return x * tanh(softplus(x));
    case kGelu: return x * (erf(x / std::numbers::sqrt2) + 1) * 0.5;
    case kGeluTanh:
      return x * 0.5 * (tanh((x + pow(x, 3) * 0.044715) * (std::numbers::sqrt2 * std::numbers::inv_sqrtpi)) + 1);
    case kHardSigmoid: return clamp(x / 6 + 0.5, 0, 1);
    case kHardSwish: return x * apply(kHardSigmoid, {x});
    case kLeakyRelu: return where(x < 0, x * y, x);
    case kElu: return where(x < 0, y * expm1(x), x);
    case kFmod: return truncated_rest(x, y);
    case kRemainder: return where(rounded_up(x, y), fmod(x, y) + y, fmod(x, y));
    case kFloorDiv: return divide_rounding_down(x, y);
    case kAtan2: return angle_of(x, y);
    case kClamp: return minimum(maximum(x, y), z);
    case kBitNot: return -1 - x;
    case kBitAnd: return and_bit_by_bit(x, y);
    case kBitOr: return x - (x & y) + y;
    case kBitXor: return (x | y) - (x & y);
    default: return std::nullopt;
  }
}

}  // namespace

Tensors Elementwise::expand(Operands in) const {
  if (function == kPow && is_integer(in[0].dtype())) return {integer_power(in[0], in[1])};
  if (function < kRound) return {};
  return {cast(*formula(function, widened(in[0]), widened(in[1 % in.size()]), widened(in.back())), infer(in).dtype)};
}

}  // namespace torchport::ir
