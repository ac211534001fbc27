// Rearranges tensors. An axis may be negative everywhere here, and counts from the back.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// All axes of `x`, in order.
Ints axes_of(Tensor x);
Ints axes_except(int64_t rank, const Ints& left_out);
/// `dims` counted from the front, ascending. Refuses a repeat. A tensor of rank 0 takes 0 or -1, and gives none.
Ints sorted_axes(Tensor x, const Ints& dims);
/// How many elements lie along `axes` together.
Size count_along(Tensor x, const Ints& axes);

/// Python's `shape[from:to]` and `a + b`.
Shape part_of(const Shape& shape, int64_t from, int64_t to = std::numeric_limits<int64_t>::max());
Shape joined(Shape a, const Shape& b);
Shape with_size(Shape shape, int64_t axis, const Size& size);

/// One size may be -1, for whatever is left.
Tensor reshape(Tensor x, Shape shape);
/// Merges the axes from `first` to `last`.
Tensor flatten(Tensor x, int64_t first = 0, int64_t last = -1);
Tensor unflatten(Tensor x, int64_t axis, Shape sizes);
Tensor unsqueeze(Tensor x, int64_t axis);
/// The axis must have size 1.
Tensor squeeze(Tensor x, int64_t axis);
/// A vector, shaped to broadcast along `axis` of a tensor of this `rank`.
Tensor along_axis(Tensor vector, int64_t axis, int64_t rank);
/// `x`, whose sizes the caller knows to be `shape` although the expressions differ.
Tensor relabel(Tensor x, const Shape& shape);

Tensor permute(Tensor x, Ints order);
Tensor transpose(Tensor x, int64_t a = -2, int64_t b = -1);
Tensor move_axis(Tensor x, int64_t from, int64_t to);
Ints inverse_order(const Ints& order);

Tensor broadcast_to(Tensor x, const Shape& shape);
Tensors broadcast_all(Tensors tensors);

/// Takes `length` positions, which must all be there. For Python's forgiving bounds, see `SliceBounds`.
Tensor slice(Tensor x, int64_t axis, const Size& start, const Size& length, int64_t step = 1);
Tensor update_slice(Tensor x, int64_t axis, const Size& start, Tensor update, int64_t step = 1);
/// Drops `axis`. The index may count from the back.
Tensor select(Tensor x, int64_t axis, const Size& index);
/// NumPy's `take`, with integer indices of any rank that may count from the back.
Tensor take(Tensor x, int64_t axis, Tensor indices);
Tensor flip(Tensor x, int64_t axis);

/// What Python's `start:end:step` picks from `size` positions.
struct SliceBounds {
  SliceBounds(const Size& size, const std::optional<Size>& from, const std::optional<Size>& to, int64_t step = 1);
  Size start;
  Size length;
};

/// The parts are promoted to one dtype.
Tensor concat(const Tensors& parts, int64_t axis);
Tensor stack(Tensors parts, int64_t axis);
/// Takes a width for each axis; a negative one cuts.
Tensor pad(Tensor x, Shape before, Shape after, Tensor value = 0);
Tensor pad_axis(Tensor x, int64_t axis, const Size& before, const Size& after, Tensor value = 0);

}  // namespace torchport
