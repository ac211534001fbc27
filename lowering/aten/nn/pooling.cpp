// Pooling: over windows of one size, and adaptive pooling, whose windows divide the image as evenly as they can.
#include "lowering/aten/nn/pooling.h"

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/statistics.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/layers.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/quantized.h"
#include "lowering/ir/ops/windows.h"

namespace torchport {
namespace {

using enum ir::Pool::By;
using ir::Window;
using Pooled = std::pair<Tensor, Tensor>;  // The maxima, and the numbers of their cells.

// Ceil mode adds a last window that hangs over the end, unless it would start in the padding. That is the same as a
// fixed amount of further padding, whatever the size of the image.
Window window_over(Tensor x, int64_t rank, const Shape& kernel, const Shape& stride, const Shape& padding,
                   const Shape& dilation, bool ceil_mode) {
  Window window{per_axis(kernel, rank), per_axis(stride.empty() ? kernel : stride, rank), per_axis(dilation, rank),
                per_axis(padding, rank), per_axis(padding, rank)};
  for (int64_t axis = 0; ceil_mode && axis < rank; ++axis) {
    Size& after = window.after[axis];
    const Size most = min(after + window.stride[axis], window.span(axis)) - 1;
    const Size unused = (x.size(axis - rank) + window.before[axis] + most - window.span(axis)) % window.stride[axis];
    after = unused.is_constant() ? max(after, most - unused) : most;
  }
  return window;
}

Tensor pool(ir::Pool::By by, Tensor x, const Window& window) {
  return on_batch(x, window.rank(), [&](Tensor image) { return ir::emit(ir::Pool{by, window}, {image}); });
}

// Whether `x` is a convolution's result, but for steps that leave each NaN where it is.
bool is_convolved(Tensor x, int reach = 6) {
  if (ir::made_by<ir::Convolution>(x) != nullptr) return true;
  const ir::Node* node = x.value()->producer;
  if (node == nullptr || reach == 0) return false;
  const auto* step = node->op.as<ir::Elementwise>();
  const bool keeps_nans = (step != nullptr && step->function != ir::Function::kSelect) ||
                          node->op.as<ir::BatchNorm>() != nullptr || node->op.as<ir::GroupNorm>() != nullptr ||
                          node->op.as<ir::Concat>() != nullptr || node->op.as<ir::Pool>() != nullptr;
  return keeps_nans && std::ranges::any_of(node->operands, [&](Tensor from) { return is_convolved(from, reach - 1); });
}

// Runtimes may overlook a NaN in a window that also has numbers, so NaNs are pooled apart. That would slow down every
// convolutional network, and is left out there: a convolution spreads a NaN over whole windows, where it is seen.
Pooled max_pool(Tensor x, const Window& window) {
  const Pooled plain{pool(kMax, x, window), pool(kArgMax, x, window)};
  if (!is_floating(x.dtype()) || ir::made_by<ir::Dequantize>(x) != nullptr || is_convolved(x)) return plain;
  const Tensor numbers = on_batch(x, window.rank(), ir::cell_numbers);
  // A window of only minus infinity would come out as the lowest float, so that is marked too.
  const Tensor marks = where(is_nan(x), cast(numbers, kFloat32), where(x == -kInfinity, -2.0, -1.0));
  const Tensor found = pool(kMax, marks, window);
  return {where(found >= 0, kNan, where(found == -2, -kInfinity, plain.first)),
          where(found >= 0, pool(kArgMax, marks, window), plain.second)};
}

Tensor average_pool(Tensor x, const Window& window, bool count_include_pad, const optional<Size>& divisor) {
  if (divisor) {
    const Tensor sum =
        on_batch(x, window.rank(), [&](Tensor image) { return reduce_sum(window.patches(image, 0), {-1}); });
    return is_floating(x.dtype()) ? sum / *divisor : trunc_div(sum, *divisor);
  }
  if (!count_include_pad) return pool(kMeanInside, x, window);
  if (window.after == window.before) return pool(kMean, x, window);
  // The padding counts, but what ceil mode adds to it does not.
  const Shape padding = joined(Shape(x.rank() - window.rank(), 0), window.before);
  Window overhanging = window.without_padding();
  for (int64_t axis = 0; axis < window.rank(); ++axis)
    overhanging.after[axis] = window.after[axis] - window.before[axis];
  return pool(kMeanInside, pad(x, padding, padding), overhanging);
}

Pooled max_pool_at(Tensor x, const Tensors& cells) {
  const int64_t rank = std::ssize(cells);
  return {on_batch(x, rank, [&](Tensor image) { return extreme(kLargest, ir::patches_at(image, cells), {-1}); }),
          on_batch(x, rank, [&](Tensor image) {
            return ir::number_of_largest(ir::patches_at(image, cells), ir::patches_at(ir::cell_numbers(image), cells));
          })};
}

// The windows of adaptive pooling along one axis, a row for each. A short one repeats its last cell.
struct AdaptiveWindows {
  AdaptiveWindows(const Size& size, const Size& count) {
    const Tensor index = unsqueeze(iota(count), 1);
    const Tensor first = trunc_div(index * size, count);
    const Tensor last = trunc_div((index + 1) * size - 1, count);
    const Tensor run = first + iota(min((size + 2 * count - 2) / count, size));
    cells = minimum(run, last);
    is_repeat = run > last;
    lengths = last - first + 1;
  }
  Tensor cells;
  Tensor is_repeat;
  Tensor lengths;
};

optional<Window> even_windows(Tensor x, const Shape& counts) {
  Shape kernel = part_of(x.shape(), -std::ssize(counts));
  require(x.rank() > std::ssize(counts) && product(counts) != 0, "cannot pool {} to {}", x.type(), counts);
  for (size_t axis = 0; axis < counts.size(); ++axis) {
    if (kernel[axis] % counts[axis] != 0) return std::nullopt;
    kernel[axis] = kernel[axis] / counts[axis];
  }
  return Window::tiles(kernel);
}

Pooled adaptive_max_pool(Tensor x, const Shape& counts) {
  if (const optional<Window> window = even_windows(x, counts)) return max_pool(x, *window);
  Tensors cells;
  for (const int64_t axis : last_axes(std::ssize(counts)))
    cells.push_back(AdaptiveWindows(x.size(axis), counts.end()[axis]).cells);
  return max_pool_at(x, cells);
}

Tensor max_unpool(Tensor self, Tensor indices, const Shape& space) {
  const int64_t first = -std::ssize(space);
  const Tensor values = flatten(self, first);
  const Tensor blank = zeros(with_size(values.shape(), -1, product(space)), self.dtype());
  return unflatten(scatter_elements(blank, -1, flatten(indices, first), values), -1, space);
}

void lower_with_rank(Registry& lower, int64_t rank) {
  constexpr std::string_view kWindow = "Tensor self, int[1] kernel_size, int[1] stride=[], int[1] padding=0";
  lower(fmt::format("aten::max_pool{0}d|mkldnn_max_pool{0}d|quantized_max_pool{0}d({1}, int[1] dilation=1, "
                    "bool ceil_mode=False) -> Tensor",
                    rank, kWindow),
        [=](Tensor self, const Shape& kernel, const Shape& stride, const Shape& padding, const Shape& dilation,
            bool ceil_mode) {
          return max_pool(self, window_over(self, rank, kernel, stride, padding, dilation, ceil_mode)).first;
        });
  lower(fmt::format("aten::max_pool{}d_with_indices({}, int[1] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
                    rank, kWindow),
        [=](Tensor self, const Shape& kernel, const Shape& stride, const Shape& padding, const Shape& dilation,
            bool ceil_mode) {
          return max_pool(self, window_over(self, rank, kernel, stride, padding, dilation, ceil_mode));
        });
  lower(fmt::format("aten::avg_pool{}d({}, bool ceil_mode=False, bool count_include_pad=True, "
                    "int? divisor_override=None) -> Tensor",
                    rank, kWindow),
        [=](Tensor self, const Shape& kernel, const Shape& stride, const Shape& padding, bool ceil_mode,
            bool count_include_pad, const optional<Size>& divisor) {
          const Window window = window_over(self, rank, kernel, stride, padding, {1}, ceil_mode);
          return average_pool(self, window, count_include_pad, divisor);
        });
  lower(fmt::format("aten::adaptive_avg_pool{0}d|_adaptive_avg_pool{0}d(Tensor self, int[1] output_size) -> Tensor",
                    rank),
        [=](Tensor self, const Shape& size) { return adaptive_average_pool(self, per_axis(size, rank)); });
  lower(fmt::format("aten::adaptive_max_pool{}d(Tensor self, int[1] output_size) -> (Tensor, Tensor)", rank),
        [=](Tensor self, const Shape& size) { return adaptive_max_pool(self, per_axis(size, rank)); });
}

}  // namespace

Tensor adaptive_average_pool(Tensor x, const Shape& counts) {
  if (const optional<Window> window = even_windows(x, counts)) return pool(kMean, x, *window);
  Tensor y = widened(x);
  for (const int64_t axis : last_axes(std::ssize(counts))) {
    const AdaptiveWindows windows(x.size(axis), counts.end()[axis]);
    const Tensor cells = where(windows.is_repeat, 0, take(move_axis(y, axis, -1), -1, windows.cells));
    y = move_axis(reduce_sum(cells, {-1}) / flatten(windows.lengths), -1, axis);
  }
  return cast(y, x.dtype());
}

void lower_pooling(Registry& lower) {
  for (const int64_t rank : {1, 2, 3}) lower_with_rank(lower, rank);
  lower("aten::max_unpool2d(Tensor self, Tensor indices, int[2] output_size) -> Tensor", max_unpool);
  // PyTorch only checks the stride and the padding.
  lower("aten::max_unpool3d(Tensor self, Tensor indices, int[3] output_size, int[3] stride, int[3] padding) -> Tensor",
        [](Tensor self, Tensor indices, const Shape& size, const Shape& /*stride*/, const Shape& /*padding*/) {
          return max_unpool(self, indices, size);
        });
}

}  // namespace torchport
