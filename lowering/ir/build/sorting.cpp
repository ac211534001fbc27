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

// Numbers in the same order, with no NaN. Infinity makes room for it by joining the largest finite number.
Tensor sort_keys(Tensor x) {
  if (!is_floating(x.dtype())) return x.dtype() == kBool ? cast(x, kInt32) : x;
  const Tensor wide = widened(x);
  return where(is_nan(wide), kInfinity, minimum(wide, highest_value(wide.dtype())));
}

}  // namespace

Picked top_k(Extreme which, Tensor x, int64_t axis, const Size& k) {
  axis = x.axis(axis);
  if (x.rank() == 0) return {x, zeros({}, kInt64)};
  const Tensor positions = x.numel() == 0 || k == 0 ? zeros(with_size(x.shape(), axis, k), kInt64)
                                                    : ir::emit(ir::TopK{axis, k, which == kLargest}, {sort_keys(x)});
  return {gather_elements(x, axis, positions), positions};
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
