// `torch.special`, and functions of how a number is written: its factors, its exponent and its neighbours.
#include "lowering/ir/build/special.h"

#include <cmath>
#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/control.h"
#include "lowering/ir/build/formulas.h"

namespace torchport {
namespace {

using std::numbers::pi;

template <class Formula, class... Operands>
Tensor in_float64(Formula formula, Operands... operands) {
  const DType dtype = floating_type({operands...});
  require(!is_complex(dtype), "this does not convert for complex tensors");
  return cast(formula(cast(cast(operands, dtype), kFloat64)...), dtype);
}

constexpr std::pair<const char*, Tensor (*)(Tensor)> kUnary[] = {
    {"lgamma|special_gammaln|prims::lgamma", log_gamma},
    {"digamma|special_digamma|special_psi|prims::digamma", digamma},
    {"erfc|special_erfc|prims::erfc", erfc},
    {"special_erfcx|prims::erfcx", erfcx},
    {"erfinv|special_erfinv|prims::erf_inv", erf_inverse},
    {"special_log_ndtr", log_normal_cdf},
    {"special_ndtri|prims::ndtri", normal_quantile},
    {"i0|special_i0|special_modified_bessel_i0|prims::bessel_i0",
     [](Tensor x) { return exp(abs(x)) * scaled_bessel_i(0, x); }},
    {"special_i1|special_modified_bessel_i1|prims::bessel_i1",
     [](Tensor x) { return exp(abs(x)) * scaled_bessel_i(1, x); }},
    {"special_i0e|prims::bessel_i0e", [](Tensor x) { return scaled_bessel_i(0, x); }},
    {"special_i1e|prims::bessel_i1e", [](Tensor x) { return scaled_bessel_i(1, x); }},
    {"special_bessel_j0|prims::bessel_j0", [](Tensor x) { return bessel_j(0, x); }},
    {"special_bessel_j1|prims::bessel_j1", [](Tensor x) { return bessel_j(1, x); }},
    {"special_bessel_y0", [](Tensor x) { return bessel_y(0, x); }},
    {"special_bessel_y1", [](Tensor x) { return bessel_y(1, x); }},
    {"special_modified_bessel_k0", [](Tensor x) { return exp(-x) * scaled_bessel_k(0, x); }},
    {"special_modified_bessel_k1", [](Tensor x) { return exp(-x) * scaled_bessel_k(1, x); }},
    {"special_scaled_modified_bessel_k0", [](Tensor x) { return scaled_bessel_k(0, x); }},
    {"special_scaled_modified_bessel_k1", [](Tensor x) { return scaled_bessel_k(1, x); }},
    {"special_spherical_bessel_j0|prims::spherical_bessel_j0",
     [](Tensor x) { return where(x == 0, 1, where(is_inf(x), 0, sin(x) / x)); }},
    {"special_airy_ai", airy_ai},
};

constexpr std::pair<const char*, Tensor (*)(Tensor, Tensor)> kOfTwoArguments[] = {
    {"special_zeta|prims::zeta", zeta},
    {"igamma|special_gammainc|prims::igamma", lower_gamma},
    {"igammac|special_gammaincc|prims::igammac", upper_gamma},
};

Tensor polygamma(int64_t order, Tensor x) {
  if (order == 0) return in_float64(digamma, x);
  // PyTorch reflects the first derivative through an angle in the operand's dtype, which makes its poles finite.
  const Tensor angle = cast(widened(as_floating(x)) * pi, kFloat64);
  const auto first = [&](Tensor y) { return where(y < 0, square(pi / sin(angle)) - zeta(2, 1 - y), zeta(2, y)); };
  const double factor = (order % 2 == 0 ? -1 : 1) * std::tgamma(static_cast<double>(order) + 1);
  return in_float64([&](Tensor y) { return order == 1 ? first(y) : factor * zeta(cast(order + 1, kFloat64), y); }, x);
}

Tensor multivariate_log_gamma(Tensor x, int64_t p) {
  const auto formula = [&](Tensor y) {
    return reduce_sum(log_gamma(unsqueeze(y, -1) - iota(p, kFloat64) / 2), {-1}) +
           Size(p) * (p - 1) * Tensor(std::log(pi) / 4);
  };
  return in_float64(formula, x);
}

// Each family starts from 1 and `first`, and gets the polynomial of degree k + 1 from the two before it.
struct Polynomials {
  const char* name;
  Tensor (*first)(Tensor x);
  Tensor (*next)(Tensor x, Tensor k, Tensor last, Tensor before);
};

Tensor next_chebyshev(Tensor x, Tensor /*k*/, Tensor last, Tensor before) { return 2 * x * last - before; }

constexpr Polynomials kPolynomials[] = {
    {"chebyshev_polynomial_t", [](Tensor x) { return x; }, next_chebyshev},
    {"chebyshev_polynomial_u", [](Tensor x) { return 2 * x; }, next_chebyshev},
    {"chebyshev_polynomial_v", [](Tensor x) { return 2 * x - 1; }, next_chebyshev},
    {"chebyshev_polynomial_w", [](Tensor x) { return 2 * x + 1; }, next_chebyshev},
    {"hermite_polynomial_h", [](Tensor x) { return 2 * x; },
     [](Tensor x, Tensor k, Tensor last, Tensor before) { return 2 * x * last - 2 * k * before; }},
    {"hermite_polynomial_he", [](Tensor x) { return x; },
     [](Tensor x, Tensor k, Tensor last, Tensor before) { return x * last - k * before; }},
    {"laguerre_polynomial_l", [](Tensor x) { return 1 - x; },
     [](Tensor x, Tensor k, Tensor last, Tensor before) { return ((2 * k + 1 - x) * last - k * before) / (k + 1); }},
    {"legendre_polynomial_p", [](Tensor x) { return x; },
     [](Tensor x, Tensor k, Tensor last, Tensor before) { return ((2 * k + 1) * x * last - k * before) / (k + 1); }},
};

Tensor polynomial(const Polynomials& family, Tensor x, Tensor n) {
  const Tensor degree = cast(n, kInt64);
  const Size highest = as_size(reduce_max(pad_axis(flatten(degree), 0, 0, 1), {0}), kCountRange);
  const auto step = [&](const Size& k, const Tensors& now) -> Tensors {
    return {where(k < degree, now[1], now[0]), family.next(x, k + 1, now[1], now[0])};
  };
  return repeat(highest, broadcast_all({cast(degree >= 0, x.dtype()), family.first(x)}), step)[0];
}

void lower_polynomials(Registry& lower) {
  for (const Polynomials& family : kPolynomials) {
    lower(fmt::format("aten::special_{}(Tensor x, Tensor n) -> Tensor", family.name), [&family](Tensor x, Tensor n) {
      return in_floats([&](Tensor y, Tensor degree) { return polynomial(family, y, degree); }, x, n);
    });
    if (family.next != next_chebyshev) continue;
    lower(fmt::format("aten::special_shifted_{}(Tensor x, Tensor n) -> Tensor", family.name),
          [&family](Tensor x, Tensor n) {
            return in_floats([&](Tensor y, Tensor degree) { return polynomial(family, 2 * y - 1, degree); }, x, n);
          });
  }
}

Tensor gcd(Tensor a, Tensor b) {
  constexpr int64_t kMostDivisions = 96;  // Fibonacci numbers need the most, and the 93rd is too large for int64.
  const auto is_unfinished = [](const Tensors& now) { return reduce_any(now[1], axes_of(now[1])); };
  const auto divide = [](const Size& /*index*/, const Tensors& now) -> Tensors {
    const Tensor divisor = maximum(now[1], 1);
    return {where(now[1] == 0, now[0], divisor), now[0] % divisor};
  };
  return repeat_while(kMostDivisions, is_unfinished, broadcast_all(promoted({abs(a), abs(b)})), divide)[0];
}

// In two steps, since the power alone may overflow where the product does not.
Tensor times_power_of_two(Tensor x, Tensor exponent) {
  const Tensor half = floor(exponent / 2);
  return x * pow(2, half) * pow(2, exponent - half);
}

// The least e for which |x| < 2 ^ e. The logarithm finds it to within one.
Tensor binary_exponent(Tensor x) {
  const Tensor guess = round(log(abs(x)) / std::numbers::ln2);
  return where((x == 0) | !is_finite(x), 0, guess + (times_power_of_two(abs(x), -guess) >= 1));
}

Tensor ldexp(Tensor x, Tensor exponent) {
  if (!is_floating(x.dtype()) || !is_integer(exponent.dtype())) return x * pow(2.0, exponent);
  return cast(times_power_of_two(widened(x), cast(exponent, widened(x).dtype())), x.dtype());
}

std::pair<Tensor, Tensor> frexp(Tensor x) {
  const Tensor exponent = binary_exponent(widened(x));
  return {cast(times_power_of_two(widened(x), -exponent), x.dtype()), cast(exponent, kInt32)};
}

Tensor next_after(Tensor from, Tensor towards) {
  const DType dtype = floating_type({from, towards});
  const double eps = epsilon(dtype);
  const double least_normal = (4 - 2 * eps) / highest_value(dtype);
  const auto formula = [&](Tensor x, Tensor y) {
    const Tensor direction = sign(y - x);
    // Just below a power of two the gaps are half as wide.
    const Tensor size = where(direction == sign(x), abs(x), abs(x) - abs(x) * (eps / 2));
    const Tensor gap = eps * pow(2, binary_exponent(maximum(size, least_normal)) - 1);
    const Tensor next = where(is_inf(x), sign(x) * highest_value(dtype), x + direction * gap);
    return where(is_nan(x) | is_nan(y), kNan, where(x == y, y, next));
  };
  return in_float64(formula, from, towards);
}

}  // namespace

void lower_special(Registry& lower) {
  for (const auto& row : kUnary) {
    for (const char* operand : {"self", "x"})
      lower(fmt::format("aten::{}(Tensor {}) -> Tensor", row.first, operand),
            [&row](Tensor x) { return in_float64(row.second, x); });
  }
  for (const auto& row : kOfTwoArguments) {
    lower(fmt::format("aten::{}(Tensor self, Tensor other) -> Tensor", row.first),
          [&row](Tensor a, Tensor b) { return in_float64(row.second, a, b); });
  }
  lower("aten::special_ndtr(Tensor self) -> Tensor", [](Tensor x) { return (1 + erf(x / std::numbers::sqrt2)) / 2; });
  lower("aten::polygamma|special_polygamma(int n, Tensor self) -> Tensor", polygamma);
  lower("aten::mvlgamma|special_multigammaln(Tensor self, int p) -> Tensor", multivariate_log_gamma);
  lower_polynomials(lower);

  lower("aten::gcd|prims::gcd(Tensor self, Tensor other) -> Tensor", gcd);
  lower("aten::lcm(Tensor self, Tensor other) -> Tensor",
        [](Tensor a, Tensor b) { return abs(trunc_div(a, maximum(gcd(a, b), 1)) * b); });
  lower("aten::ldexp(Tensor self, Tensor other) -> Tensor", ldexp);
  lower("aten::frexp|prims::frexp(Tensor self) -> (Tensor, Tensor)", frexp);
  lower("aten::nextafter|prims::nextafter(Tensor self, Tensor other) -> Tensor", next_after);
}

}  // namespace torchport
