#include "lowering/ir/build/quantized.h"

#include "graph/derived_tensors.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/quantized.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

const ir::MakeQuantized& marker_of(Tensor x) {
  require(is_quantized(x.dtype()), "{} is not quantized", x.type());
  const auto* marker = ir::made_by<ir::MakeQuantized>(x);
  require(marker != nullptr, "the scale of this {} tensor is not known", x.dtype());
  return *marker;
}

}  // namespace

Quantizer Quantizer::of(Tensor scale, Tensor zero_point, DType dtype, int64_t axis) {
  const Shape shape = scale.numel() == 1 ? Shape() : Shape{scale.numel()};
  return {reshape(cast(scale, kFloat32), shape), reshape(cast(zero_point, component_of(dtype)), shape), axis};
}

Quantizer Quantizer::of(Tensor quantized) {
  const int64_t axis = marker_of(quantized).axis;
  return {ir::operand_of(quantized, 1), ir::operand_of(quantized, 2), axis};
}

Quantizer Quantizer::spanning(Tensor least, Tensor greatest, int64_t low, int64_t high, DType dtype) {
  constexpr double kSmallestScale = 6.1e-5;
  least = minimum(least, 0);
  const Tensor exact = (maximum(greatest, 0) - least) / (high - low);
  const Tensor scale = where(exact == 0, 0.1, exact);
  return of(maximum(scale, kSmallestScale), round(low - least / scale), dtype);
}

Tensor Quantizer::to_integers(Tensor real) const {
  return ir::emit(ir::Quantize{real.axis(axis)}, {cast(real, kFloat32), scale, zero_point});
}

Tensor Quantizer::to_real(Tensor integers) const {
  return ir::emit(ir::Dequantize{integers.axis(axis)}, {integers, scale, zero_point});
}

Tensor Quantizer::wrap(Tensor integers) const {
  const DType dtype = integers.dtype() == kUInt8 ? kQUInt8 : integers.dtype() == kInt8 ? kQInt8 : kQInt32;
  return ir::emit(ir::MakeQuantized{dtype, axis}, {integers, scale, zero_point});
}

Tensor quantized_constant(const TensorData& data, const std::string& label) {
  require(data.quantization != nullptr, "a {} tensor has no scale", data.dtype);
  const Quantization& how = *data.quantization;
  const DType zero_dtype = is_floating(how.zero_points.dtype) ? kFloat32 : component_of(data.dtype);
  return ir::emit(ir::MakeQuantized{data.dtype, how.axis.value_or(0)},
                  {constant(data.components(), label), constant(how.scales.cast(kFloat32)),
                   constant(how.zero_points.cast(zero_dtype))});
}

Tensor integers_of(Tensor quantized) {
  marker_of(quantized);
  return ir::operand_of(quantized);
}

Tensor dequantize(Tensor x) { return is_quantized(x.dtype()) ? Quantizer::of(x).to_real(integers_of(x)) : x; }

void make_unsigned(Tensor& weight, Quantizer& quantizer) {
  const auto* source = ir::made_by<ir::Constant>(weight);
  if (source == nullptr || weight.dtype() != kInt8 || known_data(quantizer.zero_point) == nullptr) return;
  weight = constant(raised_by_128(source->data), source->label);
  quantizer.zero_point = constant(raised_by_128(*known_data(quantizer.zero_point)));
}

}  // namespace torchport
