// Reads and writes at positions that are data. Indices are of any integer dtype, and may count from the back.
#pragma once

#include "lowering/ir/ops/indexed.h"

namespace torchport {

using ir::Combine;

/// `torch.gather`.
Tensor gather_elements(Tensor x, int64_t axis, Tensor indices);
/// `torch.scatter`. The updates are cast to the dtype of `x`, and broadcast to the shape of the indices.
Tensor scatter_elements(Tensor x, int64_t axis, Tensor indices, Tensor updates, Combine combine = Combine::kReplace);
/// The reverse of `take`: the updates broadcast to the shape that it would give.
Tensor put(Tensor x, int64_t axis, Tensor indices, Tensor updates, Combine combine = Combine::kReplace);
/// `x`, with `value` in its dtype wherever `mask` is true.
Tensor masked_fill(Tensor x, Tensor mask, Tensor value);

/// Where `x` is not zero, in row-major order, as [rank, count].
Tensor nonzero(Tensor x);
/// The same as a vector, of positions in the flattened tensor.
Tensor true_positions(Tensor x);

/// The positions in each of `count` windows that are `step` apart, as [count, length].
Tensor window_positions(const Size& count, const Size& length, const Size& step, const Size& dilation = 1);
/// For each cell of a matrix, how far it lies to the right of the main diagonal.
Tensor diagonal_offsets(const Size& rows, const Size& columns);

}  // namespace torchport
