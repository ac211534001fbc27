// Sampling on a grid, and torchvision's operators for detection.
#include "lowering/ir/ops/sampling.h"

#include <array>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/ops/windows.h"

namespace torchport {
namespace {

Tensor grid_sample(Tensor input, Tensor grid, int64_t interpolation_mode, int64_t padding_mode, bool align_corners) {
  constexpr std::array kFilters{ir::Filter::kLinear, ir::Filter::kNearest, ir::Filter::kCubic};
  require(0 <= std::min(interpolation_mode, padding_mode) && std::max(interpolation_mode, padding_mode) < 3,
          "unknown mode of sampling");
  const auto outside = static_cast<ir::GridSample::Outside>(padding_mode);
  return ir::emit(ir::GridSample{kFilters[interpolation_mode], outside, align_corners}, {input, grid});
}

// From positions among `size` cells to a grid's coordinates.
Tensor as_coordinate(Tensor position, const Size& size, bool align_corners) {
  return (2 * position - (size - 1)) / (align_corners ? max(size - 1, 1) : size);
}

Tensor affine_grid(Tensor theta, const Shape& size, bool align_corners) {
  const Shape space = part_of(size, 2);
  const int64_t rank = std::ssize(space);
  unify(theta.shape(), {theta.size(0), rank, rank + 1});
  Tensors coordinates;
  for (int64_t axis = rank - 1; axis >= 0; --axis)
    coordinates.push_back(
        along_axis(as_coordinate(iota(space[axis], theta.dtype()), space[axis], align_corners), axis, rank));
  coordinates.push_back(full({}, 1, theta.dtype()));
  return unflatten(matmul(flatten(stack(broadcast_all(coordinates), -1), 0, -2), transpose(theta)), 1, space);
}

// Each row of `rois` is the number of an image, and a box.
Tensor images_of(Tensor rois) { return cast(select(rois, 1, 0), kInt64); }

Tensor roi_align(Tensor input, Tensor rois, double scale, int64_t height, int64_t width, int64_t samples,
                 bool aligned) {
  const ir::RoiAlign op{{height, width}, scale, std::max<int64_t>(samples, 0), aligned};
  return ir::emit(op, {input, slice(rois, 1, 1, 4), images_of(rois)});
}

// The whole cells in each bin of each box along one axis, as [boxes, bins, cells]. A short bin repeats its last cell.
struct Bins {
  Bins(Tensor input, Tensor rois, double scale, int64_t axis, int64_t count) {
    const auto edge = [&](int64_t column) {
      const Tensor exact = along_axis(select(rois, 1, column), 0, 3) * scale;
      return trunc(exact + 0.5 * sign(exact));
    };
    const Size size = input.size(axis + 2);
    const Tensor start = edge(2 - axis);
    const Tensor bin = maximum(edge(4 - axis) - start + 1, 1) / count;
    const Tensor index = unsqueeze(iota(count), 1);
    const Tensor first = clamp(start + floor(index * bin), 0, size);
    const Tensor end = clamp(start + ceil((index + 1) * bin), 0, size);
    cells = cast(relu(minimum(first + iota(ir::largest_count(end - first)), end - 1)), kInt64);
    is_empty = squeeze(end <= first, -1);
  }
  Tensor cells;
  Tensor is_empty;
};

std::pair<Tensor, Tensor> roi_pool(Tensor input, Tensor rois, double scale, int64_t height, int64_t width) {
  const Bins rows(input, rois, scale, 0, height);
  const Bins columns(input, rois, scale, 1, width);
  const Tensor numbers =
      flatten(unsqueeze(unsqueeze(rows.cells, 2), -1) * input.size(3) + unsqueeze(unsqueeze(columns.cells, 1), -2), -2);
  const Tensor starts = along_axis(images_of(rois) * count_along(input, {2, 3}), 0, 4);
  const Tensor patches = take(flatten(transpose(input, 0, 1), 1), 1, starts + numbers);
  const Tensor is_empty = unsqueeze(rows.is_empty, 2) | unsqueeze(columns.is_empty, 1);
  return {transpose(where(is_empty, 0, reduce_max(patches, {-1})), 0, 1),
          transpose(cast(where(is_empty, -1, ir::number_of_largest(patches, numbers)), kInt32), 0, 1)};
}

// Each bin has channels of its own.
std::pair<Tensor, Tensor> position_sensitive_roi_align(Tensor input, Tensor rois, double scale, int64_t height,
                                                       int64_t width, int64_t samples) {
  const Tensor all = flatten(roi_align(input, rois, scale, height, width, samples, true), 1);
  const Tensor channel = reshape(iota(input.size(1)), {-1, height, width});
  const Tensor picked = take(all, 1, channel * (height * width) + channel % (height * width));
  return {picked, broadcast_to(cast(channel, kInt32), picked.shape())};
}

// Samples each cell of each window at its own offset, and multiplies those by the weight.
Tensor deform_conv2d(Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, const Size& stride_h,
                     const Size& stride_w, const Size& pad_h, const Size& pad_w, const Size& dilation_h,
                     const Size& dilation_w, int64_t groups, const Size& offset_groups, bool use_mask) {
  require(input.rank() == 4 && weight.rank() == 4 && offset.rank() == 4, "cannot deform a convolution of {}",
          input.type());
  const Size images = input.size(0) * offset_groups;
  const Shape kernel = part_of(weight.shape(), 2);
  const Shape windows = part_of(offset.shape(), 2);
  const Tensor offsets = reshape(offset, joined(joined({images}, kernel), joined({2}, windows)));
  const auto coordinate = [&](int64_t axis, const Size& stride, const Size& pad, const Size& dilation) {
    const Tensor cell = along_axis(iota(kernel[axis]) * dilation, axis, 4) +
                        along_axis(iota(windows[axis]) * stride - pad, axis + 2, 4);
    return as_coordinate(cell + select(offsets, 3, axis), input.size(axis + 2), false);
  };
  const Tensor grid =
      stack({coordinate(1, stride_w, pad_w, dilation_w), coordinate(0, stride_h, pad_h, dilation_h)}, -1);
  const Shape places{product(kernel), product(windows)};
  Tensor samples = ir::emit(ir::GridSample{}, {flatten(unflatten(input, 1, {offset_groups, -1}), 0, 1),
                                               reshape(grid, joined(joined({images}, places), {2}))});
  if (use_mask) samples = samples * reshape(mask, joined({images, 1}, places));
  const Tensor columns = reshape(samples, joined({input.size(0), input.size(1) * places[0]}, windows));
  return convolution(columns, reshape(weight, {weight.size(0), -1, 1, 1}), bias, {1}, {0}, {1}, groups);
}

}  // namespace

void lower_sampling(Registry& lower) {
  lower(
      "aten::grid_sampler|grid_sampler_2d|grid_sampler_3d|_grid_sampler_2d_cpu_fallback(Tensor input, Tensor grid, "
      "int interpolation_mode, int padding_mode, bool align_corners=True) -> Tensor",
      grid_sample);
  lower("aten::cudnn_grid_sampler(Tensor self, Tensor grid) -> Tensor",
        [](Tensor self, Tensor grid) { return grid_sample(self, grid, 0, 0, true); });
  lower("aten::affine_grid_generator(Tensor theta, int[] size, bool align_corners=True) -> Tensor", affine_grid);

  lower("torchvision::nms(Tensor dets, Tensor scores, float iou_threshold) -> Tensor",
        [](Tensor dets, Tensor scores, double threshold) {
          return ir::emit(ir::NonMaxSuppression{threshold, unknown_size()}, {dets, cast(scores, dets.dtype())});
        });
  constexpr std::string_view kBoxes =
      "Tensor input, Tensor rois, float spatial_scale, int pooled_height, int pooled_width";
  lower(fmt::format("torchvision::roi_align({}, int sampling_ratio, bool aligned=False) -> Tensor", kBoxes), roi_align);
  lower(fmt::format("torchvision::roi_pool({}) -> (Tensor, Tensor)", kBoxes), roi_pool);
  lower(fmt::format("torchvision::ps_roi_align({}, int sampling_ratio) -> (Tensor, Tensor)", kBoxes),
        position_sensitive_roi_align);
  lower(
      "torchvision::deform_conv2d(Tensor input, Tensor weight, Tensor offset, Tensor mask, Tensor bias, "
      "int stride_h, int stride_w, int pad_h, int pad_w, int dilation_h, int dilation_w, int groups, "
      "int offset_groups, bool use_mask) -> Tensor",
      deform_conv2d);
}

}  // namespace torchport
