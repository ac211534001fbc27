#include "lowering/ir/build/special.h"

#include <array>
#include <cmath>
#include <numbers>

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport {
namespace {

using std::numbers::inv_sqrtpi;
using std::numbers::pi;
using std::numbers::sqrt2;
using Integrand = std::function<Tensor(Tensor)>;

Tensor beside_points(Tensor x) { return unsqueeze(x, -1); }
Tensor midpoints(int64_t count) { return iota(count, kFloat64) + 0.5; }

// The integral from 0 to `reach` of a function whose features are no finer than `scale`. The points are even in u,
// where t = scale exp(u - exp(-u)), so they rush towards 0 and a singularity there does no harm.
Tensor integrate(Tensor scale, Tensor reach, const Integrand& f) {
  constexpr int64_t kPoints = 96;
  constexpr double kStart = -4.2;
  const Tensor step = beside_points((log(reach / scale) - kStart) / kPoints);
  const Tensor u = kStart + step * midpoints(kPoints);
  const Tensor t = beside_points(scale) * exp(u - exp(-u));
  return reduce_sum(f(t) * (t * (1 + exp(-u)) * step), {-1});
}

// The gamma functions step their argument up by `kShift`, to where Euler and Maclaurin's series has converged.
constexpr int64_t kShift = 10;
constexpr std::array kBernoulli{1.0 / 6, -1.0 / 30, 1.0 / 42, -1.0 / 30, 5.0 / 66, -691.0 / 2730};  // B2, B4, ...

Tensor steps_from(Tensor x) { return beside_points(x) + iota(kShift, kFloat64); }

// The sum over even n of B(n) / n! times (s)(s + 1)...(s + n - 2) / z ^ (n - 1), without its first `skipped` factors.
Tensor bernoulli_tail(Tensor s, Tensor z, int skipped) {
  Tensor sum = 0;
  Tensor term = 1 / z;
  for (int n = 2, factors = skipped; const double bernoulli : kBernoulli) {
    for (; factors < n - 1; ++factors) term = term * (s + factors);
    sum = sum + term * (bernoulli / std::tgamma(n + 1));
    term = term / square(z);
    n += 2;
  }
  return sum;
}

Tensor zeta_above_zero(Tensor s, Tensor q) {
  const Tensor z = q + kShift;
  const Tensor next_term = pow(z, -s);
  return reduce_sum(pow(steps_from(q), beside_points(-s)), {-1}) + pow(z, 1 - s) / (s - 1) +
         where(next_term == 0, 0, next_term * (0.5 + bernoulli_tail(s, z, 0)));  // A huge `s` overflows the series.
}

// Integrates from `x` towards whichever end the integrand falls to, in the logarithm of the variable.
Tensor gamma_share(Tensor a, Tensor x, bool is_lower) {
  const Tensor goes_down = x < a + 1;
  const Tensor reach = where(goes_down, 1 + 42 / a, 2 + log1p(42 / x));
  const Tensor direction = beside_points(where(goes_down, -1, 1));
  const Tensor integral = integrate(1 / (1 + abs(x - a) + sqrt(x)), reach, [&](Tensor t) {
    return exp(beside_points(a) * direction * t - beside_points(x) * expm1(direction * t));
  });
  // For a huge `a` that exponent cancels to noise, but the cube root of `x` is normal by then (Wilson, Hilferty).
  const Tensor deviations = (expm1(log1p((x - a) / a) / 3) + 1 / (9 * a)) * 3 * sqrt(a);
  const Tensor tail = where(a > 1e8, erfc(where(goes_down, -deviations, deviations) / sqrt2) / 2,
                            exp(a * log(x) - x - log_gamma(a)) * integral);
  const Tensor is_none = (x == 0) | (a == kInfinity);
  const Tensor is_all = ((a == 0) & (x >= 0)) | (x == kInfinity);
  const Tensor share = where(is_none | is_all, is_all == is_lower, where(goes_down == is_lower, tail, 1 - tail));
  return where((a < 0) | (x < 0) | (is_none & is_all), kNan, share);
}

// The midpoint rule on x/π ∫ exp(-t²) / (t² + x²) dt, and the residue of the pole that the rule passes (Matta,
// Reichel).
Tensor erfcx_above_zero(Tensor x) {
  constexpr double kStep = 0.5;
  const Tensor squares = square(midpoints(12) * kStep);
  const Tensor sum = reduce_sum(exp(-squares) / (squares / beside_points(x) + beside_points(x)), {-1});
  return sum * (2 * kStep / pi) + where(x < pi / kStep, 2 * exp(square(x)) / (1 + exp(x * (2 * pi / kStep))), 0);
}

// The x for which erfc(x) is `tail`, at most 1. Newton's method on the logarithm starts from Pólya's estimate.
Tensor erfc_inverse(Tensor tail) {
  Tensor x = sqrt(-pi / 4 * log(tail * (2 - tail)));
  for (int pass = 0; pass < 4; ++pass) {
    const Tensor scaled = erfcx_above_zero(x);
    x = x + (log(scaled) - square(x) - log(tail)) * scaled / (2 * inv_sqrtpi);
  }
  return where(tail == 0, kInfinity, x);
}

// Poisson's integral, x ^ order times the mean of f(cos θ) sin θ ^ (2 order), serves below this.
constexpr double kLargeArgument = 25;

Tensor poisson_integral(int order, Tensor x, const Integrand& f) {
  constexpr int64_t kPoints = 32;
  const Tensor angles = midpoints(kPoints) * (pi / kPoints);
  return pow(x, order) * reduce_mean(f(cos(angles)) * pow(sin(angles), 2 * order), {-1});
}

// K(z) over its leading term, √(π / 2z) exp(-z). At an imaginary or negative `z` it gives the other Bessel functions.
Tensor hankel_integral(double order, Tensor z) {
  const auto integrand = [&](Tensor t) { return exp(-t) * pow(t + square(t) / beside_points(2 * z), order - 0.5); };
  return integrate(minimum(abs(z), 1), 40, integrand) / std::tgamma(order + 0.5);
}

// J + iY, for a positive `x`.
Tensor hankel(double order, Tensor x) {
  return polar(sqrt(2 / (pi * x)), x - pi * (order / 2 + 0.25)) * hankel_integral(order, make_complex(0, -x));
}

}  // namespace

Tensor log_gamma(Tensor x) {
  const Tensor y = where(x < 0, 1 - x, x);
  const Tensor z = y + kShift;
  const Tensor stirling = (z - 0.5) * log(z) - z + std::log(2 * pi) / 2 + bernoulli_tail(0, z, 1);
  const Tensor direct = stirling - reduce_sum(log(steps_from(y)), {-1});
  const Tensor reflected = log(pi / abs(sin(pi * (x - round(x))))) - direct;
  return where(is_inf(x), kInfinity, where((x == 1) | (x == 2), 0, where(x < 0, reflected, direct)));
}

Tensor digamma(Tensor x) {
  const Tensor y = where(x < 0, 1 - x, x);
  const Tensor z = y + kShift;
  const Tensor direct = log(z) - (0.5 + bernoulli_tail(1, z, 0)) / z - reduce_sum(1 / steps_from(y), {-1});
  const Tensor angle = pi * (x - round(x));
  return where(x == 0, -1 / x, where(x < 0, where(angle == 0, kNan, direct - pi * cos(angle) / sin(angle)), direct));
}

Tensor zeta(Tensor s, Tensor q) {
  // The terms below zero are, but for their sign, a stretch of another such sum.
  const Tensor fraction = q - floor(q);
  const Tensor below = pow(-1, s) * (zeta_above_zero(s, ceil(q) - q) - zeta_above_zero(s, 1 - q));
  const Tensor sum = zeta_above_zero(s, where(q > 0, q, fraction)) + where(q > 0, 0, below);
  return where(s < 1, kNan, where((s == 1) | ((q <= 0) & (q == floor(q))), kInfinity, sum));
}

Tensor lower_gamma(Tensor a, Tensor x) { return gamma_share(a, x, true); }
Tensor upper_gamma(Tensor a, Tensor x) { return gamma_share(a, x, false); }

Tensor erfcx(Tensor x) { return where(x < 0, 2 * exp(square(x)) - erfcx_above_zero(abs(x)), erfcx_above_zero(abs(x))); }

Tensor erfc(Tensor x) {
  const Tensor tail = exp(-square(x)) * erfcx_above_zero(abs(x));
  return where(x < 0, 2 - tail, tail);
}

Tensor erf_inverse(Tensor x) {
  const Tensor near_zero = x / (2 * inv_sqrtpi) * (1 + square(x) * (pi / 12));
  return where(abs(x) < 1e-3, near_zero, sign(x) * erfc_inverse(1 - abs(x)));
}

Tensor log_normal_cdf(Tensor x) {
  const Tensor log_tail = log(erfcx_above_zero(abs(x) / sqrt2) / 2) - square(x) / 2;
  return where(x < 0, log_tail, log1p(-exp(log_tail)));
}

Tensor normal_quantile(Tensor p) { return sign(p - 0.5) * sqrt2 * erfc_inverse(2 * minimum(p, 1 - p)); }

Tensor bessel_j(int order, Tensor x) {
  const Tensor near = poisson_integral(order, x, [&](Tensor cosine) { return cos(beside_points(x) * cosine); });
  return where(abs(x) < kLargeArgument, near, pow(sign(x), order) * real(hankel(order, abs(x))));
}

Tensor bessel_y(int order, Tensor x) { return where(x == 0, -kInfinity, imag(hankel(order, x))); }

Tensor scaled_bessel_i(int order, Tensor x) {
  const Tensor near =
      poisson_integral(order, x, [&](Tensor cosine) { return exp(beside_points(abs(x)) * (cosine - 1)); });
  const Tensor far = pow(sign(x), order) * hankel_integral(order, -abs(x)) / sqrt(2 * pi * abs(x));
  return where(abs(x) < kLargeArgument, near, far);
}

Tensor scaled_bessel_k(int order, Tensor x) {
  return where(x == 0, kInfinity, std::sqrt(pi / 2) / sqrt(x) * hankel_integral(order, x));
}

Tensor airy_ai(Tensor x) {
  const Tensor z = pow(abs(x), 1.5) * (2.0 / 3);
  const Tensor decaying = exp(-z) * hankel_integral(1.0 / 3, z) * (inv_sqrtpi / 2) / pow(x, 0.25);
  const Tensor waving = sqrt(-x / 3) * real(polar(1.0, pi / 6) * hankel(1.0 / 3, z));
  const Tensor near_zero = 1 / (std::cbrt(9) * std::tgamma(2.0 / 3)) - x / (std::cbrt(3) * std::tgamma(1.0 / 3));
  return where(is_inf(x), kNan, where(abs(x) < 1e-4, near_zero, where(x > 0, decaying, waving)));
}

}  // namespace torchport
