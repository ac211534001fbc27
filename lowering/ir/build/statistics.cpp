#include "lowering/ir/build/statistics.h"

#include <cmath>

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/along_axis.h"

namespace torchport {
namespace {

Tensor normalize_exponentials(Tensor x, int64_t axis, bool is_log) {
  if (x.numel() == 0) return x;
  const int64_t along = x.axis(axis);
  return reshape(ir::emit(ir::Softmax{along, is_log}, {x.rank() == 0 ? flatten(x) : x}), x.shape());
}

Tensor squared_magnitude(Tensor x) { return is_complex(x.dtype()) ? square(real(x)) + square(imag(x)) : square(x); }

Tensor wide_norm(Tensor x, double p, const Ints& axes, bool keep_dims) {
  if (p == 0) return reduce_sum(cast(x != 0, component_of(x.dtype())), axes, keep_dims);
  if (p == 2) return sqrt(reduce_sum(squared_magnitude(x), axes, keep_dims));
  if (std::isinf(p) && count_along(x, axes) == 0) return reduce_sum(abs(x), axes, keep_dims);
  if (std::isinf(p)) return extreme(p > 0 ? kLargest : kSmallest, abs(x), axes, keep_dims);
  return pow(reduce_sum(pow(abs(x), p), axes, keep_dims), 1 / p);
}

}  // namespace

Tensor extreme(Extreme which, Tensor x, const Ints& axes, bool keep_dims) {
  const Tensor found = (which == kLargest ? reduce_max : reduce_min)(x, axes, keep_dims);
  // A runtime may overlook a NaN when it compares, but never when it adds.
  return is_floating(x.dtype()) ? found + reduce_sum(where(is_nan(x), x, 0), axes, keep_dims) : found;
}

Tensor arg_extreme(Extreme which, Tensor x, int64_t axis, bool keep_dims) {
  axis = x.axis(axis);
  if (x.rank() == 0) return zeros({}, kInt64);
  if (x.numel() == 0 && x.size(axis) != 0) return reduce_sum(cast(x, kInt64), {axis}, keep_dims);
  const auto first = [&](Tensor of, bool largest) {
    return drop_axes(ir::emit(ir::ArgExtreme{axis, largest}, {of}), {axis}, keep_dims);
  };
  const Tensor position = first(x.dtype() == kBool ? cast(x, kInt32) : x, which == kLargest);
  if (!is_floating(x.dtype())) return position;
  return where(reduce_any(is_nan(x), {axis}, keep_dims), first(cast(is_nan(x), kInt32), true), position);
}

Tensor softmax(Tensor x, int64_t axis) { return normalize_exponentials(x, axis, false); }
Tensor log_softmax(Tensor x, int64_t axis) { return normalize_exponentials(x, axis, true); }

Tensor safe_softmax(Tensor x, int64_t axis) {
  return where(reduce_all(x == -kInfinity, {axis}, kKeepDims), 0, softmax(x, axis));
}

Tensor log_sum_exp(Tensor x, const Ints& axes, bool keep_dims) {
  const auto formula = [&](Tensor y) {
    if (y.numel() == 0) return log(reduce_sum(y, axes, keep_dims));
    const Tensor top = reduce_max(y, axes, kKeepDims);
    const Tensor shift = where(is_inf(top), 0, top);
    return log(reduce_sum(exp(y - shift), axes, keep_dims)) + drop_axes(shift, axes, keep_dims);
  };
  return in_floats(formula, x);
}

Tensor variance(Tensor x, const Ints& axes, Tensor correction, bool keep_dims) {
  const Tensor squares = squared_magnitude(widened(x) - reduce_mean(widened(x), axes, kKeepDims));
  const Tensor result = known_number(correction) == 0.0
                            ? reduce_mean(squares, axes, keep_dims)
                            : reduce_sum(squares, axes, keep_dims) / maximum(count_along(x, axes) - correction, 0);
  return cast(result, component_of(x.dtype()));
}

Tensor vector_norm(Tensor x, double p, const Ints& axes, bool keep_dims) {
  return cast(wide_norm(widened(as_floating(x)), p, axes, keep_dims), component_of(floating_type({x})));
}

Ints axes_meant(Tensor x, const std::optional<Ints>& dims) {
  return !dims || dims->empty() ? axes_of(x) : sorted_axes(x, *dims);
}

Tensor drop_axes(Tensor x, const Ints& axes, bool keep_dims) {
  if (keep_dims) return x;
  Shape shape;
  for (const int64_t axis : axes_except(x.rank(), axes)) shape.push_back(x.size(axis));
  return reshape(x, shape);
}

}  // namespace torchport
