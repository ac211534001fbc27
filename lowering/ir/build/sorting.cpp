#include "lowering/ir/build/sorting.h"

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/along_axis.h"

namespace torchport {
namespace {

Tensor extreme_positions(Extreme which, Tensor x, int64_t axis, const Size& k) {
  const auto order_by = [&](Tensor keys) { return ir::emit(ir::TopK{axis, k, which == kLargest}, {keys}); };
  if (!is_floating(x.dtype())) return order_by(x.dtype() == kBool ? cast(x, kInt32) : x);
  // No key is above infinity, so NaNs join it there, and a second order tells the two apart.
  const Tensor keys = where(is_nan(x), kInfinity, widened(x));
  const Tensor heights = cast(keys == kInfinity, kFloat32) + cast(is_nan(x), kFloat32);
  const Tensor by_height = order_by(heights);
  return where(gather_elements(heights, axis, by_height) > 0, by_height, order_by(keys));
}

}  // namespace

Picked top_k(Extreme which, Tensor x, int64_t axis, const Size& k) {
  axis = x.axis(axis);
  if (x.rank() == 0) return {x, zeros({}, kInt64)};
  const Tensor positions =
      x.numel() == 0 || k == 0 ? zeros(with_size(x.shape(), axis, k), kInt64) : extreme_positions(which, x, axis, k);
  return {gather_elements(x, axis, positions), positions};
}

Tensor first_nonzero(Tensor x, const Size& count) {
  Tensor places = top_k(kLargest, cast(flatten(x), kBool), 0, count).second;
  Tensors rows(x.rank());
  for (int64_t axis = x.rank() - 1; axis >= 0; --axis) {
    rows[axis] = places % max(x.size(axis), 1);
    places = trunc_div(places, max(x.size(axis), 1));
  }
  return stack(rows, 0);
}

// It halves exactly as PyTorch does, and so agrees with it even on a sequence that is out of order.
Tensor search_sorted(Tensor sorted, Tensor values, bool count_equal) {
  const Size size = sorted.size(-1);
  const auto halve = [&](const Size& /*index*/, const Tensors& bounds) -> Tensors {
    const Tensor middle = minimum(trunc_div(bounds[0] + bounds[1], 2), size - 1);
    const Tensor found = sorted.rank() == 1 ? take(sorted, 0, middle) : gather_elements(sorted, -1, middle);
    const Tensor is_past = count_equal ? found > values : found >= values;
    return {where(is_past, bounds[0], minimum(middle + 1, bounds[1])), where(is_past, middle, bounds[1])};
  };
  return repeat(bit_length(size), {zeros(values.shape(), kInt64), full(values.shape(), size, kInt64)}, halve)[0];
}

}  // namespace torchport
