// Normalization layers. Their `native_` forms also give the statistics that training would need.
#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/ops/layers.h"

namespace torchport {
namespace {

using Normalized = std::tuple<Tensor, Tensor, Tensor>;  // With the mean, and 1 over the standard deviation.

Tensor nothing(DType dtype) { return zeros({0}, dtype); }

// Some kernels also give a scratch tensor.
Value with_scratch(const Normalized& all) { return to_value(std::tuple_cat(all, std::tuple(nothing(kUInt8)))); }

Normalized with_statistics(Tensor y, const Moments& moments, double eps, const Shape& shape) {
  return {y, cast(reshape(moments.mean, shape), y.dtype()),
          cast(reshape(rsqrt(moments.variance + eps), shape), y.dtype())};
}

// Moves a layer's running statistics towards those of `x` over `axes`.
void track(Tensor x, const Ints& axes, optional<View*> mean, optional<View*> variance, Tensor momentum) {
  const auto blend = [&](optional<View*> running, Tensor latest) {
    if (!running) return;
    const Tensor of_channels = reduce_mean(latest, axes_except(x.rank(), {1}));
    (*running)->write(cast((1 - momentum) * (*running)->read() + momentum * of_channels, (*running)->type.dtype));
  };
  const Moments moments(x, axes);
  const Size count = count_along(x, axes);
  blend(mean, moments.mean);
  blend(variance, moments.variance * count / (count - 1));
}

Normalized native_batch_norm(Tensor input, optional<Tensor> weight, optional<Tensor> bias, optional<View*> mean,
                             optional<View*> variance, bool training, Tensor momentum, double eps) {
  if (!training) {
    require(mean && variance, "batch norm needs running statistics when it is not training");
    const Tensor y = batch_norm(input, weight, bias, (*mean)->read(), (*variance)->read(), eps);
    return {y, nothing(y.dtype()), nothing(y.dtype())};
  }
  remark("batch norm uses the statistics of each batch, as the model was saved to do");
  const Ints axes = axes_except(input.rank(), {1});
  const Moments moments(input, axes);
  track(input, axes, mean, variance, momentum);
  const Tensor y = batch_norm(input, weight, bias, flatten(moments.mean), flatten(moments.variance), eps);
  return with_statistics(y, moments, eps, {input.size(1)});
}

void lower_batch_norm(Registry& lower) {
  constexpr std::string_view kInput = "Tensor input, Tensor? weight, Tensor? bias";
  const std::string tracked = fmt::format("{}, Tensor? running_mean, Tensor? running_var", kInput);
  const std::string whole = tracked + ", bool training, float momentum, float eps, bool cudnn_enabled=True";
  // Each name gives its own selection of the results.
  const auto variant = [&](const char* name, Value (*results)(const Normalized&)) {
    lower(fmt::format("aten::{}({}) -> Tensor", name, whole),
          [results](Tensor input, optional<Tensor> weight, optional<Tensor> bias, optional<View*> mean,
                    optional<View*> variance, bool training, Tensor momentum, double eps) {
            return results(native_batch_norm(input, weight, bias, mean, variance, training, momentum, eps));
          });
  };
  variant("batch_norm", [](const Normalized& all) { return to_value(std::get<0>(all)); });
  variant("cudnn_batch_norm", with_scratch);
  variant("native_batch_norm|_native_batch_norm_legit|miopen_batch_norm", to_value<Normalized>);
  // These have their mode in their name.
  const auto fixed = [&](const char* name, bool training, Value (*results)(const Normalized&)) {
    lower(fmt::format("aten::{}({}, float momentum, float eps) -> (Tensor, ...)", name, tracked),
          [=](Tensor input, optional<Tensor> weight, optional<Tensor> bias, optional<View*> mean,
              optional<View*> variance, Tensor momentum, double eps) {
            return results(native_batch_norm(input, weight, bias, mean, variance, training, momentum, eps));
          });
  };
  fixed("_native_batch_norm_legit_no_training", false, to_value<Normalized>);
  fixed("_batch_norm_no_update", false, with_scratch);
  fixed("_batch_norm_with_update", true, with_scratch);

  lower(fmt::format("aten::_native_batch_norm_legit.no_stats({}, bool training, float momentum, float eps) -> "
                    "(Tensor, Tensor, Tensor)",
                    kInput),
        [](Tensor input, optional<Tensor> weight, optional<Tensor> bias, bool training, Tensor momentum, double eps) {
          return native_batch_norm(input, weight, bias, {}, {}, training, momentum, eps);
        });
  lower(fmt::format("aten::_native_batch_norm_legit_functional({}) -> (Tensor, Tensor, Tensor, Tensor, Tensor)", whole),
        [](Tensor input, optional<Tensor> weight, optional<Tensor> bias, Tensor mean, Tensor variance, bool training,
           Tensor momentum, double eps) {
          const std::tuple copies{make_view(mean), make_view(variance)};
          const auto [new_mean, new_variance] = copies;
          return std::tuple_cat(native_batch_norm(input, weight, bias, new_mean, new_variance, training, momentum, eps),
                                copies);
        });
  lower(fmt::format(
            "aten::instance_norm({}, bool use_input_stats, float momentum, float eps, bool cudnn_enabled) -> Tensor",
            tracked),
        [](Tensor input, optional<Tensor> weight, optional<Tensor> bias, optional<View*> mean, optional<View*> variance,
           bool use_input_stats, Tensor momentum, double eps) {
          if (!use_input_stats)
            return std::get<0>(native_batch_norm(input, weight, bias, mean, variance, false, momentum, eps));
          track(input, axes_except(input.rank(), {0, 1}), mean, variance, momentum);
          return group_norm(input, input.size(1), weight, bias, eps);
        });
}

Tensor rms_norm(Tensor input, const Shape& shape, optional<Tensor> weight, optional<double> eps) {
  const ir::RmsNorm op{eps.value_or(epsilon(widened(input).dtype()))};
  return cast(ir::emit(op, promoted({input, weight.value_or(full(shape, 1, input.dtype()))})), input.dtype());
}

Tensor norm_except(Tensor v, int64_t power, int64_t dim) {
  const bool is_whole = dim == -1;
  const Tensor terms = power == 2 ? v * v : pow(abs(v), power);
  const Tensor sum =
      is_whole ? reduce_sum(terms, axes_of(v)) : reduce_sum(terms, axes_except(v.rank(), {dim}), kKeepDims);
  return power == 2 ? sqrt(sum) : pow(sum, 1.0 / static_cast<double>(power));
}

Tensor weight_norm(Tensor v, Tensor g, int64_t dim) {
  return cast(v * (g / norm_except(widened(v), 2, dim)), v.dtype());
}

}  // namespace

void lower_normalization(Registry& lower) {
  lower_batch_norm(lower);
  constexpr std::string_view kAffine = "Tensor? weight=None, Tensor? bias=None, float eps=1e-05";
  lower(fmt::format("aten::layer_norm(Tensor input, int[] normalized_shape, {}, bool cudnn_enable=True) -> Tensor",
                    kAffine),
        layer_norm);
  lower(fmt::format("aten::native_layer_norm(Tensor input, int[] normalized_shape, {}) -> (Tensor, Tensor, Tensor)",
                    kAffine),
        [](Tensor input, const Shape& shape, optional<Tensor> weight, optional<Tensor> bias, double eps) {
          const Moments moments(input, last_axes(std::ssize(shape)));
          return with_statistics(layer_norm(input, shape, weight, bias, eps), moments, eps, moments.mean.shape());
        });
  lower(fmt::format("aten::group_norm(Tensor input, int num_groups, {}, bool cudnn_enabled=True) -> Tensor", kAffine),
        group_norm);
  lower(
      "aten::native_group_norm(Tensor input, Tensor? weight, Tensor? bias, int N, int C, int HxW, int group, "
      "float eps) -> (Tensor, Tensor, Tensor)",
      [](Tensor input, optional<Tensor> weight, optional<Tensor> bias, const Size& batch, const Size& channels,
         const Size& cells, const Size& groups, double eps) {
        unify(input.numel(), batch * channels * cells);
        const Moments moments(in_groups(input, groups), {2});
        return with_statistics(group_norm(input, groups, weight, bias, eps), moments, eps, {input.size(0), groups});
      });
  lower("aten::rms_norm(Tensor input, int[] normalized_shape, Tensor? weight=None, float? eps=None) -> Tensor",
        rms_norm);

  lower("aten::norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor", norm_except);
  lower("aten::_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor", weight_norm);
  lower("aten::_weight_norm_interface(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)",
        [](Tensor v, Tensor g, int64_t dim) {
          return std::pair(weight_norm(v, g, v.axis(dim)), norm_except(widened(v), 2, v.axis(dim)));
        });
}

}  // namespace torchport
