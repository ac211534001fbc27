#include "lowering/ir/build/shapes.h"

#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

// `wanted` with its -1 worked out, so that it has as many elements as `have`.
Shape complete(Shape have, Shape wanted) {
  const Shape asked = wanted;
  const auto open = std::ranges::find(wanted, Size(-1));
  require(std::ranges::count(wanted, Size(-1)) <= 1, "only one size of {} can be -1", wanted);
  const Size count = product(have);
  // Sizes that stand on both sides cancel, which keeps the arithmetic simple.
  Size taken = 1;
  for (const Size& size : asked) {
    const auto same = std::ranges::find(have, size);
    if (same != have.end() && (open != wanted.end() || size.range().min > 0)) have.erase(same);
    else if (size != -1) taken *= size;
  }
  if (open == wanted.end()) {
    require(possibly(equal(product(have), taken)), "cannot give {} elements the shape {}", count, asked);
    unify(product(have), taken);
    return wanted;
  }
  require(product(asked) != 0 && possibly(equal(product(have) % taken, 0)), "cannot give {} elements the shape {}",
          count, asked);
  *open = product(have) / taken;
  return wanted;
}

}  // namespace

Ints axes_of(Tensor x) { return axes_except(x.rank(), {}); }

Ints axes_except(int64_t rank, const Ints& left_out) {
  Ints axes;
  for (int64_t axis = 0; axis < rank; ++axis)
    if (std::ranges::count(left_out, axis) + std::ranges::count(left_out, axis - rank) == 0) axes.push_back(axis);
  return axes;
}

Ints sorted_axes(Tensor x, const Ints& dims) {
  Ints axes;
  for (const int64_t dim : dims) axes.push_back(x.axis(dim));
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "an axis is named twice in [{}]", join(dims, ","));
  return x.rank() == 0 ? Ints() : axes;
}

Size count_along(Tensor x, const Ints& axes) {
  Size count = 1;
  for (const int64_t axis : axes) count *= x.size(axis);
  return count;
}

Shape part_of(const Shape& shape, int64_t from, int64_t to) {
  const SliceBounds bounds(shape.size(), from, to);
  const auto first = shape.begin() + bounds.start.constant();
  return {first, first + bounds.length.constant()};
}

Shape joined(Shape a, const Shape& b) {
  a.insert(a.end(), b.begin(), b.end());
  return a;
}

Shape with_size(Shape shape, int64_t axis, const Size& size) {
  shape[wrap_axis(axis, std::ssize(shape))] = size;
  return shape;
}

Tensor reshape(Tensor x, Shape shape) { return ir::emit(ir::Reshape{complete(x.shape(), std::move(shape))}, {x}); }

Tensor flatten(Tensor x, int64_t first, int64_t last) {
  const int64_t from = x.axis(first);
  const int64_t to = x.axis(last) + 1;
  require(from < to, "cannot flatten from axis {} back to {}", first, last);
  const Shape& shape = x.shape();
  return reshape(x, joined(joined(part_of(shape, 0, from), {product(part_of(shape, from, to))}), part_of(shape, to)));
}

Tensor unflatten(Tensor x, int64_t axis, Shape sizes) {
  axis = x.axis(axis);
  const Shape leading = joined(part_of(x.shape(), 0, axis), complete({x.size(axis)}, std::move(sizes)));
  return ir::emit(ir::Reshape{joined(leading, part_of(x.shape(), axis + 1))}, {x});
}

Tensor unsqueeze(Tensor x, int64_t axis) {
  Shape shape = x.shape();
  shape.insert(shape.begin() + wrap_axis(axis, x.rank() + 1), 1);
  return ir::emit(ir::Reshape{shape}, {x});
}

Tensor squeeze(Tensor x, int64_t axis) {
  unify(x.size(axis), 1);
  return ir::emit(ir::Reshape{joined(part_of(x.shape(), 0, x.axis(axis)), part_of(x.shape(), x.axis(axis) + 1))}, {x});
}

Tensor along_axis(Tensor vector, int64_t axis, int64_t rank) {
  return reshape(vector, joined({vector.numel()}, Shape(rank - 1 - wrap_axis(axis, rank), 1)));
}

Tensor relabel(Tensor x, const Shape& shape) { return ir::emit(ir::Relabel{shape}, {x}); }

Tensor permute(Tensor x, Ints order) {
  for (int64_t& axis : order) axis = x.axis(axis);
  return ir::emit(ir::Transpose{std::move(order)}, {x});
}

Tensor transpose(Tensor x, int64_t a, int64_t b) {
  if (x.axis(a) == x.axis(b)) return x;
  Ints order = axes_of(x);
  std::swap(order[x.axis(a)], order[x.axis(b)]);
  return permute(x, order);
}

Tensor move_axis(Tensor x, int64_t from, int64_t to) {
  if (x.axis(from) == x.axis(to)) return x;
  Ints order = axes_except(x.rank(), {from});
  order.insert(order.begin() + x.axis(to), from);
  return permute(x, order);
}

Ints inverse_order(const Ints& order) {
  Ints inverse(order.size());
  for (int64_t i = 0; i < std::ssize(order); ++i) inverse[wrap_axis(order[i], std::ssize(order))] = i;
  return inverse;
}

Tensor broadcast_to(Tensor x, const Shape& shape) { return ir::emit(ir::Broadcast{shape}, {x}); }

Tensors broadcast_all(Tensors tensors) {
  Shape shape;
  for (const Tensor& x : tensors) shape = broadcast(shape, x.shape());
  for (Tensor& x : tensors) x = broadcast_to(x, shape);
  return tensors;
}

Tensor slice(Tensor x, int64_t axis, const Size& start, const Size& length, int64_t step) {
  return ir::emit(ir::Slice{x.axis(axis), length == 0 ? 0 : start, length, length == 0 || length == 1 ? 1 : step}, {x});
}

Tensor update_slice(Tensor x, int64_t axis, const Size& start, Tensor update, int64_t step) {
  return ir::emit(ir::UpdateSlice{x.axis(axis), start, step}, {x, cast(update, x.dtype())});
}

Tensor select(Tensor x, int64_t axis, const Size& index) {
  const Size size = x.size(axis);
  require(x.rank() > 0 && possibly((index < size) & (index >= -size)), "index {} is out of range for axis {} of {}",
          index, axis, x.type());
  return take(x, axis, index);
}

Tensor take(Tensor x, int64_t axis, Tensor indices) {
  require(is_integer(indices.dtype()), "indices cannot be {}", indices.dtype());
  return ir::emit(ir::Gather{x.axis(axis)}, {x, cast(indices, kInt64)});
}

Tensor flip(Tensor x, int64_t axis) { return x.rank() == 0 ? x : slice(x, axis, x.size(axis) - 1, x.size(axis), -1); }

SliceBounds::SliceBounds(const Size& size, const std::optional<Size>& from, const std::optional<Size>& to,
                         int64_t step) {
  require(step > 0, "the step of a slice must be positive, not {}", step);
  const auto inside = [&](const Size& bound) {
    constexpr int64_t kFar = int64_t{1} << 60;  // PyTorch spells a missing bound as a limit of int64.
    if (bound.is_constant() && (bound.constant() > kFar || bound.constant() < -kFar))
      return bound.constant() > 0 ? size : 0;
    return certainly(bound >= 0) ? min(bound, size) : choose(bound >= 0, min(bound, size), max(bound + size, 0));
  };
  start = from ? inside(*from) : 0;
  length = ceil_div(max((to ? inside(*to) : size) - start, 0), std::min(step, kCountRange.max));
}

Tensor concat(const Tensors& parts, int64_t axis) {
  require(!parts.empty(), "there is nothing to concatenate");
  return ir::emit(ir::Concat{parts[0].axis(axis)}, promoted(parts));
}

Tensor stack(Tensors parts, int64_t axis) {
  if (!parts.empty()) parts = promoted(parts);
  for (Tensor& part : parts) part = unsqueeze(part, axis);
  return concat(parts, axis);
}

Tensor pad(Tensor x, Shape before, Shape after, Tensor value) {
  require(std::ssize(before) == x.rank() && std::ssize(after) == x.rank(), "cannot pad {} by {} and {}", x.type(),
          before, after);
  Shape starts;
  Shape lengths;
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    starts.push_back(max(-before[axis], 0));
    lengths.push_back(x.size(axis) + before[axis] + after[axis]);
    before[axis] = max(before[axis], 0);
    after[axis] = max(after[axis], 0);
  }
  x = ir::emit(ir::Pad{before, after}, {x, cast(value, x.dtype())});
  for (int64_t axis = 0; axis < x.rank(); ++axis) x = slice(x, axis, starts[axis], lengths[axis]);
  return x;
}

Tensor pad_axis(Tensor x, int64_t axis, const Size& before, const Size& after, Tensor value) {
  const Shape none(x.rank(), 0);
  return pad(x, with_size(none, axis, before), with_size(none, axis, after), value);
}

}  // namespace torchport
