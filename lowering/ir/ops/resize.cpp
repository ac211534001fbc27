#include "lowering/ir/ops/resize.h"

#include <cmath>
#include <numbers>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

using enum Filter;

// The distance in the source between neighbours of the result. PyTorch's rounding decides which cell is nearest, so
// this is computed just as it is there.
Tensor step_of(const Resize& how, const Size& from, const Size& to, std::optional<Tensor> scale, DType dtype) {
  if (how.align_corners) return full({}, from - 1, dtype) / max(to - 1, 1);
  const Tensor ratio = full({}, from, dtype) / to;
  if (!scale) return ratio;
  // Some of PyTorch's kernels disregard the scale at certain sizes.
  constexpr int64_t kSmallImage = 128;
  Condition is_disregarded = how.filter == kLinear && !how.antialias ? equal(from, to) : false;
  if (how.filter == kNearest && how.sizes.size() == 2)
    is_disregarded = (how.sizes[0] + how.sizes[1] <= kSmallImage) & (equal(from, to) | equal(2 * from, to));
  return where(is_disregarded, ratio, full({}, 1.0 / *scale, dtype));
}

// PyTorch filters bytes in fixed point, with as many bits as leave the largest weight within int16.
Tensor in_fixed_point(Tensor weights) {
  const Tensor largest = reduce_max(weights, {0, 1});
  const Tensor unit = pow(2, minimum(ceil(log(32767.5 / largest) / std::numbers::ln2) - 1, 22));
  return trunc(weights * unit + 0.5 * sign(weights)) / unit;
}

Tensor resize_axis(const Resize& how, Tensor x, int64_t axis, std::optional<Tensor> scale) {
  const Size from = x.size(axis);
  const Size to = how.sizes[axis - 2];
  if (from == to && !scale) return x;
  const bool is_fixed_point = x.dtype() == kUInt8 && how.filter >= kLinear;
  const DType dtype = x.dtype() == kFloat64 || is_fixed_point ? kFloat64 : kFloat32;
  const Tensor step = step_of(how, from, to, scale, dtype);
  const Tensor corners = iota(to, dtype) * step;
  const Tensor centres = (iota(to, dtype) + 0.5) * step;
  if (how.filter <= kNearestExact)
    return take(x, axis, minimum(cast(how.filter == kNearest ? corners : centres, kInt64), from - 1));

  // To antialias is to stretch the filter over the step, and to leave out the cells beyond the border.
  const int64_t radius = how.filter == kLinear ? 1 : how.filter == kCubic ? 2 : 3;
  const Size reach = radius * (how.antialias ? ceil_div(from, max(how.align_corners ? to - 1 : to, 1)) : 1);
  Tensor position = unsqueeze(how.align_corners && !how.antialias ? corners : centres - 0.5, 1);
  if (how.filter == kLinear && !how.antialias) position = clamp(position, 0, from - 1);
  const Tensor cells = floor(position) + (iota(2 * reach, dtype) - (reach - 1));
  const Tensor inside = clamp(cells, 0, from - 1);
  Tensor weights = weight_at(how.filter, (cells - position) / (how.antialias ? maximum(step, 1) : 1), how.antialias);
  if (how.antialias) {
    weights = where(cells == inside, weights, 0);
    weights = weights / reduce_sum(weights, {1}, kKeepDims);
  }
  if (is_fixed_point) weights = in_fixed_point(weights);
  weights = reshape(weights, joined(weights.shape(), Shape(x.rank() - 1 - axis, 1)));
  const Tensor sum = reduce_sum(take(x, axis, cast(inside, kInt64)) * weights, {axis + 1});
  return is_fixed_point ? cast(clamp(sum + 0.5, 0, 255), kUInt8) : sum;
}

Tensor resize_axes(const Resize& how, Tensor image, const std::vector<std::optional<Tensor>>& scales) {
  Tensor x = image;
  for (int64_t axis = x.rank() - 1; axis >= 2; --axis) x = resize_axis(how, x, axis, scales[axis - 2]);
  return cast(x, image.dtype());
}

// Whether `scale` is the very ratio of the sizes.
bool is_ratio(Tensor scale, const Size& from, const Size& to) {
  constexpr int64_t kFinest = 256;
  const double parts = known_number(scale).value_or(kNan) * kFinest;
  return parts == std::floor(parts) && parts < kCountRange.max && from * static_cast<int64_t>(parts) == to * kFinest;
}

}  // namespace

Tensor weight_at(Filter filter, Tensor distance, bool antialias) {
  const Tensor d = abs(distance);
  if (filter == kLinear) return relu(1 - d);
  if (filter == kLanczos) {
    const Tensor angle = d * std::numbers::pi;
    return where(d < 1e-6, 1, where(d < 3, 3 * sin(angle) * sin(angle / 3) / (angle * angle), 0));
  }
  const double a = antialias ? -0.5 : -0.75;
  return where(d < 1, ((a + 2) * d - (a + 3)) * d * d + 1, where(d < 2, (((d - 5) * d + 8) * d - 4) * a, 0));
}

TensorType Resize::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].rank() == std::ssize(sizes) + 2 && possibly(product(sizes) > 0), "cannot resize {} to {}", in[0].type(),
          sizes);
  const bool takes_bytes = sizes.size() == 2 && (antialias || filter == kLinear);
  require(filter <= kNearestExact || is_floating(in[0].dtype()) || (in[0].dtype() == kUInt8 && takes_bytes),
          "cannot interpolate {}", in[0].type());
  return {in[0].dtype(), joined(part_of(in[0].shape(), 0, 2), sizes)};
}

std::optional<Tensor> Resize::simplify(Operands in) const {
  return sizes == part_of(in[0].shape(), 2) ? std::optional(in[0]) : std::nullopt;
}

Tensor Resize::expand(Operands in) const {
  return resize_axes(*this, in[0], std::vector<std::optional<Tensor>>(sizes.size()));
}

Tensor resize(const Resize& how, Tensor image, const std::vector<std::optional<Tensor>>& scales) {
  const Tensor by_ratio = emit(how, {image});
  for (size_t i = 0; i < scales.size(); ++i)
    if (scales[i] && !how.align_corners && !is_ratio(*scales[i], image.shape()[i + 2], how.sizes[i]))
      return resize_axes(how, image, scales);
  return by_ratio;
}

}  // namespace torchport::ir
