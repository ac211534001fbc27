#include "lowering/ir/build/layers.h"

#include <numeric>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/random.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/layers.h"
#include "lowering/ir/ops/windows.h"

namespace torchport {
namespace {

using std::optional;

Tensors with_bias(Tensor x, Tensor weight, optional<Tensor> bias) {
  return bias ? Tensors{x, weight, *bias} : Tensors{x, weight};
}

ir::Window window_of(Tensor weight, const Shape& stride, const Shape& padding, const Shape& dilation) {
  require(weight.rank() > 2, "{} is not the weight of a convolution", weight.type());
  const int64_t rank = weight.rank() - 2;
  return {part_of(weight.shape(), 2), per_axis(stride, rank), per_axis(dilation, rank), per_axis(padding, rank),
          per_axis(padding, rank)};
}

Tensor convolve(const ir::Convolution& op, Tensor x, Tensor weight, optional<Tensor> bias) {
  return on_batch(x, op.window.rank(), [&](Tensor image) { return ir::emit(op, with_bias(image, weight, bias)); });
}

// Unlike a broadcast, a stored tensor lets runtimes and passes see a plain weight.
Tensor given_or(optional<Tensor> given, double fill, const Shape& shape, DType dtype) {
  constexpr int64_t kMostStored = 1 << 16;
  if (given) return *given;
  if (!certainly(product(shape) <= kMostStored) || !is_static(shape)) return full(shape, fill, dtype);
  return constant(TensorData::of(dtype, constants(shape), std::vector(product(shape).constant(), fill)));
}

// The parameters of a norm may be wider than its input.
Tensor normalize(const ir::Op& op, const Tensors& operands) {
  return cast(ir::emit(op, promoted(operands)), operands[0].dtype());
}

}  // namespace

Tensor on_batch(Tensor image, int64_t space_rank, const std::function<Tensor(Tensor)>& layer) {
  return image.rank() == space_rank + 1 ? squeeze(layer(unsqueeze(image, 0)), 0) : layer(image);
}

Shape per_axis(const Shape& sizes, int64_t rank) {
  require(sizes.size() == 1 || std::ssize(sizes) == rank, "{} should have one size for each of {} axes", sizes, rank);
  return sizes.size() == 1 ? Shape(rank, sizes[0]) : sizes;
}

Ints last_axes(int64_t count) {
  Ints axes(count);
  std::iota(axes.begin(), axes.end(), -count);
  return axes;
}

Tensor linear(Tensor x, Tensor weight, optional<Tensor> bias) {
  if (!possibly(equal(x.size(-1), weight.size(-1)))) {
    throw Error("the weight takes {} features but the input has {}", weight.size(-1), x.size(-1))
        .note("the input is `{}`", x.type());
  }
  if (x.rank() > 2 || weight.rank() != 2 || is_complex(x.dtype())) {
    const Tensor y = matmul(x, transpose(weight, 0, -1));
    return bias ? y + *bias : y;
  }
  if (bias && bias->shape() != Shape{weight.size(0)}) return linear(x, weight) + *bias;
  return on_batch(x, 0, [&](Tensor rows) { return ir::emit(ir::Linear{}, with_bias(rows, weight, bias)); });
}

Tensor convolution(Tensor x, Tensor weight, optional<Tensor> bias, const Shape& stride, const Shape& padding,
                   const Shape& dilation, const Size& groups) {
  return convolve({window_of(weight, stride, padding, dilation), groups}, x, weight, bias);
}

Tensor transposed_convolution(Tensor x, Tensor weight, optional<Tensor> bias, const Shape& stride, const Shape& padding,
                              const Shape& output_padding, const Size& groups, const Shape& dilation) {
  ir::Window window = window_of(weight, stride, padding, dilation);
  const Shape extra = per_axis(output_padding, window.rank());
  for (int64_t axis = 0; axis < window.rank(); ++axis) window.after[axis] -= extra[axis];
  return convolve({window, groups, true}, x, weight, bias);
}

Tensor convolution_by_mode(Tensor x, Tensor weight, optional<Tensor> bias, const Shape& stride,
                           std::string_view padding, const Shape& dilation, const Size& groups) {
  require(padding == "same" || padding == "valid", "`{}` is not a kind of padding", padding);
  ir::Window window = window_of(weight, stride, {0}, dilation);
  for (int64_t axis = 0; padding == "same" && axis < window.rank(); ++axis) {
    window.before[axis] = (window.span(axis) - 1) / 2;
    window.after[axis] = window.span(axis) - 1 - window.before[axis];
  }
  return convolve({window, groups}, x, weight, bias);
}

Tensor dropout_mask(const Shape& shape, double p) {
  require(0 <= p && p <= 1, "{} is not a probability", p);
  if (p == 0 || p == 1) return full(shape, p == 0, kBool);
  remark("dropout is on, as the model was saved");
  return random_mask(shape, 1 - p);
}

Tensor dropped(Tensor x, Tensor is_kept, double p) {
  return x * (cast(is_kept, x.dtype()) * (p == 1 ? 0 : 1 / (1 - p)));
}

Moments::Moments(Tensor x, const Ints& axes)
    : mean(reduce_mean(widened(x), axes, kKeepDims)),
      deviations(widened(x) - mean),
      variance(reduce_mean(deviations * deviations, axes, kKeepDims)) {}

Tensor Moments::standardized(double epsilon) const { return deviations / sqrt(variance + epsilon); }

Tensor in_groups(Tensor image, const Size& groups) {
  return flatten(unflatten(image, 1, {groups, image.size(1) / groups}), 2);
}

Tensor batch_norm(Tensor x, optional<Tensor> scale, optional<Tensor> bias, Tensor mean, Tensor variance,
                  double epsilon) {
  return normalize(ir::BatchNorm{epsilon}, {x, given_or(scale, 1, mean.shape(), x.dtype()),
                                            given_or(bias, 0, mean.shape(), x.dtype()), mean, variance});
}

Tensor group_norm(Tensor x, const Size& groups, optional<Tensor> scale, optional<Tensor> bias, double epsilon) {
  return normalize(ir::GroupNorm{groups, epsilon},
                   {x, given_or(scale, 1, {x.size(1)}, x.dtype()), given_or(bias, 0, {x.size(1)}, x.dtype())});
}

Tensor layer_norm(Tensor x, const Shape& shape, optional<Tensor> scale, optional<Tensor> bias, double epsilon) {
  return normalize(ir::LayerNorm{epsilon}, with_bias(x, given_or(scale, 1, shape, x.dtype()), bias));
}

}  // namespace torchport
