#include "lowering/ir/ops/sampling.h"

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/sorting.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

using enum GridSample::Outside;

// Where a position beyond the border takes its value from.
Tensor brought_inside(const GridSample& op, Tensor position, const Size& size) {
  if (op.outside == kReflection) {
    const double mirror = op.align_corners ? 0 : -0.5;
    const Size width = op.align_corners ? max(size - 1, 1) : size;
    position = width - abs(abs(position - mirror) % (2 * width) - width) + mirror;
  }
  return op.outside == kZeros ? position : clamp(position, 0, size - 1);
}

// The cells along one axis that make up each sample, and their weights, on the last axis.
std::pair<Tensor, Tensor> taps(const GridSample& op, Tensor coordinate, const Size& size) {
  Tensor position = op.align_corners ? (coordinate + 1) / 2 * (size - 1) : ((coordinate + 1) * size - 1) / 2;
  if (op.filter != Filter::kCubic) position = brought_inside(op, position, size);
  const int64_t radius = op.filter == Filter::kCubic ? 2 : 1;
  const bool is_nearest = op.filter == Filter::kNearest;
  Tensor cells = is_nearest ? round(position) : floor(position) + (iota(2 * radius) - (radius - 1));
  const Tensor weights = is_nearest ? full_like(cells, 1) : weight_at(op.filter, cells - position);
  if (op.filter == Filter::kCubic) cells = brought_inside(op, cells, size);
  const Tensor is_inside = (cells >= 0) & (cells < size);
  return {cast(where(is_inside, cells, 0), kInt64), where(is_inside, weights, 0)};
}

// How much each cell along `axis` counts in each bin of each box, as [boxes, bins, cells].
Tensor bin_weights(const RoiAlign& op, Tensor image, Tensor boxes, int64_t axis) {
  const auto edge = [&](int64_t column) {
    return reshape(select(boxes, 1, column), {boxes.size(0), 1, 1, 1}) * op.scale - (op.aligned ? 0.5 : 0);
  };
  const Size size = image.size(axis + 2);
  const Tensor start = edge(1 - axis);
  const Tensor length = edge(3 - axis) - start;
  const Tensor bin = (op.aligned ? length : maximum(length, 1)) / op.bins[axis];
  const Tensor count = op.samples > 0 ? Tensor(op.samples) : ceil(bin);
  const Tensor sample = unsqueeze(iota(largest_count(count), bin.dtype()), 1);
  const Tensor position = start + along_axis(iota(op.bins[axis]), 1, 4) * bin + (sample + 0.5) * bin / count;
  const Tensor is_taken = (sample < count) & (position >= -1) & (position <= size);
  const Tensor weights = weight_at(Filter::kLinear, clamp(position, 0, size - 1) - iota(size));
  return reduce_sum(where(is_taken, weights / count, 0), {2});
}

}  // namespace

TensorType GridSample::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  const Tensor image = in[0];
  const Tensor grid = in[1];
  require(image.rank() > 2 && grid.rank() == image.rank(), "{} is not a grid for {}", grid.type(), image.type());
  unify(grid.size(-1), image.rank() - 2);
  return {image.dtype(), joined({unify(image.size(0), grid.size(0)), image.size(1)}, part_of(grid.shape(), 1, -1))};
}

Tensor GridSample::expand(Operands in) const {
  const Tensor image = in[0];
  const Tensor places = flatten(widened(in[1]), 1, -2);
  // Both become [batch, places, taps], with a tap for each combination of the axes' own.
  Tensor cells = zeros({1}, kInt64);
  Tensor weights = full({1}, 1, places.dtype());
  for (int64_t axis = 2; axis < image.rank(); ++axis) {
    const auto [along, shares] = taps(*this, slice(places, -1, image.rank() - 1 - axis, 1), image.size(axis));
    cells = flatten(unsqueeze(cells, -1) * image.size(axis) + unsqueeze(along, -2), -2);
    weights = flatten(unsqueeze(weights, -1) * unsqueeze(shares, -2), -2);
  }
  cells = unsqueeze(flatten(cells, 1), 1);
  const Tensor values =
      gather_elements(flatten(image, 2), 2, broadcast_to(cells, with_size(cells.shape(), 1, image.size(1))));
  const Tensor sums = reduce_sum(unflatten(values, 2, part_of(weights.shape(), 1)) * unsqueeze(weights, 1), {-1});
  return cast(reshape(sums, infer(in).shape), image.dtype());
}

TensorType RoiAlign::infer(Operands in) const {
  require_operands(in, 3, 3);
  require_same_dtype(in.first(2));
  require(in[0].rank() == 4 && bins.size() == 2, "cannot pool boxes from {}", in[0].type());
  const Shape boxes = unify(in[1].shape(), joined(in[2].shape(), {4}));
  return {in[0].dtype(), {boxes[0], in[0].size(1), bins[0], bins[1]}};
}

// Averaging is linear, so it is a product with a matrix on each side. The first also picks the image.
Tensor RoiAlign::expand(Operands in) const {
  const Tensor image = in[0];
  const Size boxes = in[1].size(0);
  const Tensor is_own = along_axis(in[2], 0, 4) == along_axis(iota(image.size(0)), 2, 4);
  const Tensor rows = flatten(where(is_own, unsqueeze(bin_weights(*this, image, in[1], 0), 2), 0), 2);
  const Tensor strips = matmul(flatten(rows, 0, 1), flatten(flatten(permute(image, {0, 2, 1, 3}), 0, 1), 1));
  const Tensor cells = matmul(reshape(strips, {boxes, bins[0] * image.size(1), image.size(3)}),
                              transpose(bin_weights(*this, image, in[1], 1)));
  return transpose(unflatten(cells, 1, {bins[0], image.size(1)}), 1, 2);
}

TensorType NonMaxSuppression::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  unify(in[0].shape(), {in[1].numel(), 4});
  return {kInt64, {count}};
}

// Goes through the boxes from the best. Each that is still there removes the later ones that it overlaps.
Tensor NonMaxSuppression::expand(Operands in) const {
  const Size boxes = in[1].numel();
  const Tensor order = sort(in[1], 0, kLargest).second;
  const Tensor corners = transpose(take(in[0], 0, order));
  const Tensor starts = slice(corners, 0, 0, 2);
  const Tensor ends = slice(corners, 0, 2, 2);
  const auto area_of = [](Tensor sides) { return select(sides, 0, 0) * select(sides, 0, 1); };
  const Tensor areas = area_of(ends - starts);
  const Tensor places = iota(boxes);
  const Tensors is_kept = repeat(boxes, {full({boxes}, true, kBool)}, [&](const Size& index, const Tensors& now) {
    const auto own = [&](Tensor x) { return unsqueeze(take(x, -1, index), -1); };
    const Tensor shared = area_of(relu(minimum(ends, own(ends)) - maximum(starts, own(starts))));
    const Tensor overlaps = shared / (own(areas) + areas - shared) > threshold;
    return Tensors{now[0] & !(own(now[0]) & overlaps & (places > index))};
  });
  return take(order, 0, true_positions(is_kept[0]));
}

Size largest_count(Tensor counts) {
  return as_size(reduce_max(pad_axis(flatten(counts), 0, 1, 0, 1), {0}), kInputSizeRange);
}

}  // namespace torchport::ir
