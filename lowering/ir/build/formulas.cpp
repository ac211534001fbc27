#include "lowering/ir/build/formulas.h"

#include "lowering/ir/build/values.h"

namespace torchport {

DType floating_type(const Tensors& operands) {
  const DType dtype = result_type(operands);
  return is_integer_or_bool(dtype) ? kFloat32 : dtype;
}

Tensor is_finite(Tensor x) { return is_floating(x.dtype()) ? abs(x) < kInfinity : !(is_nan(x) | is_inf(x)); }

Tensor hypot(Tensor a, Tensor b) {
  const Tensor large = maximum(abs(a), abs(b));
  const Tensor ratio = minimum(abs(a), abs(b)) / where(large == 0, 1, large);
  return where(is_inf(a) | is_inf(b), kInfinity, large * sqrt(1 + square(ratio)));
}

// Starting from the nearer end makes both ends exact.
Tensor lerp(Tensor from, Tensor to, Tensor weight) {
  return where(abs(weight) < 0.5, from + weight * (to - from), to - (to - from) * (1 - weight));
}

Tensor log_add_exp(Tensor a, Tensor b) { return maximum(a, b) + softplus(where(a == b, 0, -abs(a - b))); }

Tensor log_sigmoid(Tensor x) { return -softplus(-x); }

Tensor times_log(Tensor x, Tensor logarithm) { return where(x == 0, 0, x * logarithm); }

Tensor greatest(DType dtype) {
  if (dtype == kInt64) return cast(std::numeric_limits<int64_t>::max(), dtype);
  return cast(is_floating(dtype) ? kInfinity : highest_value(dtype), dtype);
}

Tensor least(DType dtype) { return is_floating(dtype) ? cast(-kInfinity, dtype) : ~greatest(dtype); }

}  // namespace torchport
