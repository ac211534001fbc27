#include "lowering/ir/build/sorting.h"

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

// A binary search: the count grows by each power of two that does not carry it past the value.
Tensor search_sorted(Tensor sorted, Tensor values, bool count_equal) {
  const Size size = sorted.size(-1);
  return repeat_halving(size + 1, zeros(values.shape(), kInt64), [&](Tensor step, Tensor count) {
    const Tensor further = minimum(count + step, size);
    const Tensor last = sorted.rank() == 1 ? take(sorted, 0, further - 1) : gather_elements(sorted, -1, further - 1);
    return where((count_equal ? last <= values : last < values) | is_nan(values), further, count);
  });
}

}  // namespace torchport
