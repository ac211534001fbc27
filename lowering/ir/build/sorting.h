// Puts elements in order, and finds places in that order.
//
// Every sort is stable, and counts NaN as the largest number.
#pragma once

#include "lowering/ir/build/statistics.h"

namespace torchport {

/// Elements, and the positions along an axis that they came from.
using Picked = std::pair<Tensor, Tensor>;

/// The `k` most extreme elements, most extreme first.
Picked top_k(Extreme which, Tensor x, int64_t axis, const Size& k);
inline Picked sort(Tensor x, int64_t axis, Extreme first = kSmallest) { return top_k(first, x, axis, x.size(axis)); }

/// The first `count` columns of `nonzero(x)`, with no size that depends on data. If there are fewer, the rest are the
/// places of zeros.
Tensor first_nonzero(Tensor x, const Size& count);

/// For each of `values`, how many of `sorted` are below it; or, with `count_equal`, not above it. `sorted` is a vector,
/// or has a run on its last axis for each of those of `values`.
Tensor search_sorted(Tensor sorted, Tensor values, bool count_equal = false);

}  // namespace torchport
