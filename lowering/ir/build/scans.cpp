#include "lowering/ir/build/scans.h"

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/along_axis.h"

namespace torchport {

Tensor positions_along(Tensor x, int64_t axis) { return along_axis(iota(x.size(axis)), axis, x.rank()); }

Tensor differences(Tensor x, int64_t axis) {
  const Size count = max(x.size(axis) - 1, 0);
  const Tensor earlier = slice(x, axis, 0, count);
  const Tensor later = slice(x, axis, x.size(axis) - count, count);
  return x.dtype() == kBool ? later ^ earlier : later - earlier;
}

Tensor cumsum(Tensor x, int64_t axis) {
  if (x.size(axis) == 1 || x.numel() == 0) return x;
  return cast(ir::emit(ir::CumSum{x.axis(axis)}, {x.dtype() == kBool ? cast(x, kInt64) : widened(x)}), x.dtype());
}

Tensor scan(Tensor x, int64_t axis, Tensor (*combine)(Tensor, Tensor)) {
  if (x.numel() == 0) return x;
  return repeat_halving(x.size(axis), x, [&](Tensor step, Tensor totals) {
    const Tensor earlier = take(totals, axis, maximum(iota(x.size(axis)) - step, 0));
    return where(positions_along(x, axis) < step, totals, combine(earlier, totals));
  });
}

Tensor repeat_halving(const Size& limit, Tensor carried, const std::function<Tensor(Tensor, Tensor)>& body) {
  Ints table;
  for (int64_t power = 1; power <= kCountRange.max; power *= 2) table.push_back(power);
  const Tensor powers = constant(table);
  const Size count = as_size(reduce_sum(cast(powers < limit, kInt64), {0}), {0, std::ssize(table)});
  return repeat(count, {carried}, [&](const Size& index, const Tensors& now) -> Tensors {
    return {body(select(powers, 0, count - 1 - index), now[0])};
  })[0];
}

}  // namespace torchport
