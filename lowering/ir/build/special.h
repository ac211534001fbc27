// The higher functions of analysis, in elementary ones. They take and give float64, good to about ten digits or more.
//
// There are no fitted coefficients. Each function is an asymptotic series or an integral, and each integral is put in a
// form on which evenly spaced points converge exponentially. The points lie along a new last axis.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

Tensor log_gamma(Tensor x);
Tensor digamma(Tensor x);
/// Hurwitz's: the sum of (q + k) ^ -s over k from 0.
Tensor zeta(Tensor s, Tensor q);
/// The share of Γ(a) that lies below `x`, or above it.
Tensor lower_gamma(Tensor a, Tensor x);
Tensor upper_gamma(Tensor a, Tensor x);

/// Both exp(x²) erfc(x) and erfc(x) keep their digits far into the tail.
Tensor erfcx(Tensor x);
Tensor erfc(Tensor x);
Tensor erf_inverse(Tensor x);
Tensor log_normal_cdf(Tensor x);
Tensor normal_quantile(Tensor p);

/// Bessel's functions of order 0 or 1. The modified ones come without their factor of exp(|x|) or exp(-x).
Tensor bessel_j(int order, Tensor x);
Tensor bessel_y(int order, Tensor x);
Tensor scaled_bessel_i(int order, Tensor x);
Tensor scaled_bessel_k(int order, Tensor x);
Tensor airy_ai(Tensor x);

}  // namespace torchport
