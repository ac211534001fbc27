// The layers of statically quantized models. Each takes quantized tensors, and the scale and zero point of its result.
#include <algorithm>
#include <cmath>

#include "lowering/aten/prelude.h"
#include "lowering/aten/quantized/packed.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/quantized.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

using Activation = Tensor (*)(Tensor);

Tensor requantize(Tensor real, Tensor like, Tensor scale, Tensor zero_point) {
  return Quantizer::of(scale, zero_point, like.dtype())(real);
}

// Integer kernels add the bias to their sums, so it must be int32 in their scale. Gives nothing if it does not fit.
optional<Tensor> bias_in_integers(Tensor bias, Tensor input_scale, Tensor weight_scale) {
  const optional<double> unit = known_number(input_scale);
  if (!unit || weight_scale.numel() == 0 || known_data(bias) == nullptr || known_data(weight_scale) == nullptr)
    return std::nullopt;
  std::vector<double> scales = known_data(weight_scale)->floats();
  for (double& scale : scales) scale *= *unit;
  std::vector<double> steps = known_data(bias)->floats();
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = std::nearbyint(steps[i] / scales[i % scales.size()]);
  if (!std::ranges::all_of(steps, [](double step) { return std::abs(step) < 1 << 30; })) return std::nullopt;
  const Quantizer quantizer = Quantizer::of(constant(scales, kFloat32), constant(Ints(scales.size(), 0)), kInt32);
  return quantizer.to_real(constant(steps, kInt32));
}

// Runs `layer`, whose result has its channels on axis 1, in the form that runtimes fuse.
template <class Layer>
Tensor weighted(const Layer& layer, Tensor x, Tensor weight, optional<Tensor> bias) {
  Quantizer of_weight = Quantizer::of(weight);
  Tensor integers = integers_of(weight);
  make_unsigned(integers, of_weight);
  const optional<Tensor> fused =
      bias && of_weight.axis == 0 ? bias_in_integers(*bias, Quantizer::of(x).scale, of_weight.scale) : std::nullopt;
  const Tensor y = layer(dequantize(x), of_weight.to_real(integers), fused);
  return bias && !fused ? y + along_axis(*bias, 1, y.rank()) : y;
}

Tensor reshape_quantized(Tensor x, const Shape& shape) { return Quantizer::of(x).wrap(reshape(integers_of(x), shape)); }

Tensor convolve(Tensor x, Cell* packed, bool transposed) {
  PackedConvolution layer(Packed(packed), transposed);
  // A saved 1-D convolution is a 2-D one of height 1.
  if (layer.weight.rank() == 4 && x.rank() == 3) {
    const Shape& shape = layer.weight.shape();
    layer.weight = reshape_quantized(layer.weight, {shape[0], shape[1], shape[3]});
    for (Shape* sizes : {&layer.stride, &layer.padding, &layer.output_padding, &layer.dilation})
      *sizes = part_of(*sizes, -1);
  }
  return weighted(layer, x, layer.weight, layer.bias);
}

// A number moves the zero point, and the scale grows if that would leave the integers' range.
Tensor add_number(Tensor x, Tensor number, Activation activation) {
  const Quantizer old = Quantizer::of(x);
  const double low = lowest_value(old.zero_point.dtype());
  const double high = highest_value(old.zero_point.dtype());
  const Tensor steps = round(number / old.scale);
  const Tensor moved = old.zero_point - steps;
  const Tensor zero_point = clamp(moved, low, high);
  const Tensor scale = old.scale * (1 + abs(moved - zero_point) / (high - low));
  return requantize(activation(dequantize(x) + steps * old.scale), x, scale, zero_point);
}

Tensor multiply_by_number(Tensor x, Tensor number, Activation activation) {
  const Quantizer old = Quantizer::of(x);
  const double ends = lowest_value(old.zero_point.dtype()) + highest_value(old.zero_point.dtype());
  const Tensor zero_point = where(number > 0, old.zero_point, where(number < 0, ends - old.zero_point, 0));
  return requantize(activation(dequantize(x) * number), x, where(number == 0, 1, abs(number) * old.scale), zero_point);
}

constexpr std::string_view kResult = "float output_scale, int output_zero_point";

// These operators have a twin that ends in a ReLU.
void lower_with_activation(Registry& lower, std::string_view suffix, Activation activation) {
  const auto schema = [&](std::string_view name, std::string_view parameters) {
    return fmt::format("quantized::{}{}({}) -> Tensor", name, suffix, parameters);
  };
  lower(schema("linear", fmt::format("Tensor X, Object W_prepack, {}", kResult)), [=](Tensor x, Cell* packed,
                                                                                      Tensor scale, Tensor zero_point) {
    const PackedLinear layer{Packed(packed)};
    const Shape batch = part_of(x.shape(), 0, -1);
    const Tensor y = weighted(linear, reshape_quantized(x, {product(batch), x.size(-1)}), layer.weight, layer.bias);
    return reshape_quantized(requantize(activation(y), x, scale, zero_point), joined(batch, {y.size(1)}));
  });
  for (const std::string_view name :
       {"conv1d", "conv2d", "conv3d", "conv_transpose1d", "conv_transpose2d", "conv_transpose3d"}) {
    const bool transposed = name.starts_with("conv_transpose");
    if (transposed && !suffix.empty()) continue;
    // Old files repeat the settings before the last two arguments.
    lower(schema(name, "Tensor qx, Object packed_weight, ..."),
          [=](Tensor x, Cell* packed, const std::vector<Value>& rest) {
            require(rest.size() >= 2, "a quantized convolution needs a scale and a zero point");
            return requantize(activation(convolve(x, packed, transposed)), x, from_value<Tensor>(rest.end()[-2]),
                              from_value<Tensor>(rest.back()));
          });
  }
  lower(schema("conv2d_add", fmt::format("Tensor qx, Tensor qaccum, Object packed_weight, {}", kResult)),
        [=](Tensor x, Tensor other, Cell* packed, Tensor scale, Tensor zero_point) {
          return requantize(activation(convolve(x, packed, false) + dequantize(other)), x, scale, zero_point);
        });
  for (const char* name : {"batch_norm", "batch_norm1d", "batch_norm2d", "batch_norm3d"}) {
    lower(schema(name, fmt::format("Tensor qx, Tensor? weight, Tensor? bias, Tensor mean, Tensor var, float eps, {}",
                                   kResult)),
          [=](Tensor x, optional<Tensor> weight, optional<Tensor> bias, Tensor mean, Tensor variance, double eps,
              Tensor scale, Tensor zero_point) {
            return requantize(activation(batch_norm(dequantize(x), weight, bias, mean, variance, eps)), x, scale,
                              zero_point);
          });
  }
  const auto arithmetic = [&](std::string_view name, ir::Function function,
                              Tensor (*with_number)(Tensor, Tensor, Activation)) {
    lower(schema(name, "Tensor qa, Tensor qb, float scale, int zero_point"),
          [=](Tensor a, Tensor b, Tensor scale, Tensor zero_point) {
            return requantize(activation(apply(function, {dequantize(a), dequantize(b)})), a, scale, zero_point);
          });
    for (const std::string& spelling : {std::string(name), fmt::format("{}_scalar", name)}) {
      lower(schema(spelling, "Tensor qa, Tensor b"), [=](Tensor a, Tensor b) {
        return is_quantized(a.dtype()) ? with_number(a, b, activation) : with_number(b, a, activation);
      });
    }
  };
  arithmetic("add", ir::Function::kAdd, add_number);
  arithmetic("mul", ir::Function::kMul, multiply_by_number);
  lower(schema("cat", "Tensor[] qx, int dim, float? scale, int? zero_point"),
        [=](const Tensors& parts, int64_t dim, optional<Tensor> scale, optional<Tensor> zero_point) {
          Tensors reals;
          for (const Tensor& part : parts) reals.push_back(dequantize(part));
          const Tensor y = activation(concat(reals, dim));
          const Quantizer first = Quantizer::of(parts[0]);
          return requantize(y, parts[0], scale.value_or(first.scale), zero_point.value_or(first.zero_point));
        });
}

// Defines an operator as a formula in floats, whose `parameters` stand between the input and those of the result.
template <class... Parameters>
void lower_formula(Registry& lower, const char* name, const char* parameters,
                   Tensor (*formula)(Tensor, Parameters...)) {
  lower(fmt::format("quantized::{}(Tensor input, {}{}{}) -> Tensor", name, parameters,
                    sizeof...(Parameters) > 0 ? ", " : "", kResult),
        [formula](Tensor x, Parameters... arguments, Tensor scale, Tensor zero_point) {
          return requantize(formula(dequantize(x), arguments...), x, scale, zero_point);
        });
}

void lower_formulas(Registry& lower) {
  using enum ir::Function;
  lower_formula(lower, "sigmoid", "", sigmoid);
  lower_formula(lower, "hardswish", "", +[](Tensor x) { return apply(kHardSwish, {x}); });
  lower_formula(lower, "softmax", "int dim", softmax);
  lower_formula(lower, "matmul", "Tensor qb", +[](Tensor a, Tensor b) { return matmul(a, dequantize(b)); });
  lower_formula(
      lower, "leaky_relu", "Scalar negative_slope, bool inplace",
      +[](Tensor x, Tensor slope, bool /*unused*/) { return apply(kLeakyRelu, {x, slope}); });
  lower_formula(
      lower, "prelu", "Tensor weight", +[](Tensor x, Tensor weight) {
        return where(x < 0, x * along_axis(dequantize(weight), x.rank() > 1 ? 1 : 0, x.rank()), x);
      });
  lower_formula(lower, "layer_norm", "int[] normalized_shape, Tensor? weight, Tensor? bias, float eps", layer_norm);
  lower_formula(lower, "group_norm", "int num_groups, Tensor? weight, Tensor? bias, float eps", group_norm);
  lower_formula(
      lower, "instance_norm", "Tensor? weight, Tensor? bias, float eps",
      +[](Tensor x, optional<Tensor> weight, optional<Tensor> bias, double eps) {
        return group_norm(x, x.size(1), weight, bias, eps);
      });
  lower(fmt::format("quantized::elu(Tensor self, {}, Scalar alpha=1) -> Tensor", kResult),
        [](Tensor x, Tensor scale, Tensor zero_point, Tensor alpha) {
          return requantize(apply(kElu, {dequantize(x), alpha}), x, scale, zero_point);
        });
  lower("quantized::relu6(Tensor qx, bool inplace=False) -> Tensor", [](View* x, bool inplace) {
    const Tensor y = Quantizer::of(x->read())(clamp(dequantize(x->read()), 0, 6));
    if (inplace) x->write(y);
    return inplace ? x : make_view(y);
  });
}

}  // namespace

void lower_static_layers(Registry& lower) {
  lower_with_activation(lower, "", [](Tensor x) { return x; });
  lower_with_activation(lower, "_relu", relu);
  lower_formulas(lower);
}

}  // namespace torchport
