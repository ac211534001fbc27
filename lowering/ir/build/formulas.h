// Elementwise formulas that several families of operators share. Each is careful where the textbook one overflows.
#pragma once

#include "lowering/ir/build/math.h"

namespace torchport {

/// The dtype of a function of floats on these operands.
DType floating_type(const Tensors& operands);

/// `formula` on the operands as floats of one dtype. Narrow ones are widened for it, and so rounded only once.
template <class Formula, class... Operands>
Tensor in_floats(Formula formula, Operands... operands) {
  const DType dtype = floating_type({operands...});
  return cast(formula(widened(cast(operands, dtype))...), dtype);
}

inline Tensor square(Tensor x) { return x * x; }
Tensor is_finite(Tensor x);
Tensor hypot(Tensor a, Tensor b);
Tensor lerp(Tensor from, Tensor to, Tensor weight);
/// log(exp(a) + exp(b)).
Tensor log_add_exp(Tensor a, Tensor b);
Tensor log_sigmoid(Tensor x);
/// `x * logarithm`, except that a zero `x` outweighs an infinity.
Tensor times_log(Tensor x, Tensor logarithm);
/// The bounds of a dtype's values, which are infinite for floats.
Tensor greatest(DType dtype);
Tensor least(DType dtype);

}  // namespace torchport
