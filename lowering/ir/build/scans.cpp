#include "lowering/ir/build/scans.h"

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/along_axis.h"

namespace torchport {

Tensor powers_of_two() {
  Ints powers;
  for (int bit = 0; bit < 63; ++bit) powers.push_back(int64_t{1} << bit);
  return constant(powers);
}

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

Size bit_length(const Size& count) { return as_size(reduce_sum(cast(powers_of_two() <= count, kInt64), {0}), {0, 63}); }

Tensor repeat_halving(const Size& limit, Tensor carried, const std::function<Tensor(Tensor, Tensor)>& body) {
  const Size count = bit_length(limit - 1);
  return repeat(count, {carried}, [&](const Size& index, const Tensors& now) -> Tensors {
    return {body(select(powers_of_two(), 0, count - 1 - index), now[0])};
  })[0];
}

}  // namespace torchport
