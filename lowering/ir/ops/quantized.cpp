#include "lowering/ir/ops/quantized.h"

#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/graph.h"

namespace torchport::ir {
namespace {

const Shape& checked_shape(Operands in, int64_t axis) {
  require_operands(in, 3, 3);
  require(in[1].dtype() == kFloat32, "a scale cannot be {}", in[1].type());
  for (const Tensor& parameter : in.subspan(1))
    unify(parameter.shape(), in[1].rank() == 0 ? Shape() : Shape{in[0].size(axis)});
  return in[0].shape();
}

Tensor spread(Tensor parameter, int64_t axis, Tensor over) {
  return parameter.rank() == 0 ? parameter : along_axis(parameter, axis, over.rank());
}

}  // namespace

TensorType MakeQuantized::infer(Operands in) const {
  const Shape& shape = checked_shape(in, axis);
  require(is_quantized(dtype) && component_of(dtype) == in[0].dtype(), "{} is not made of {}", dtype, in[0].dtype());
  return {dtype, shape};
}

TensorType Quantize::infer(Operands in) const {
  const Shape& shape = checked_shape(in, axis);
  require(in[0].dtype() == kFloat32 && is_integer(in[2].dtype()), "cannot quantize {} to {}", in[0].type(),
          in[2].dtype());
  return {in[2].dtype(), shape};
}

std::optional<Tensor> Quantize::simplify(Operands in) const {
  const auto* reverse = made_by<Dequantize>(in[0]);
  if (reverse == nullptr || reverse->axis != axis) return std::nullopt;
  const Operands earlier = in[0].value()->producer->operands;
  const bool is_undone = std::ranges::equal(in.subspan(1), earlier.subspan(1), {}, &Tensor::value, &Tensor::value);
  return is_undone ? std::optional(earlier[0]) : std::nullopt;
}

Tensor Quantize::expand(Operands in) const {
  const DType dtype = in[2].dtype();
  const Tensor steps = cast(round(in[0] / spread(in[1], axis, in[0])), element_size(dtype) < 4 ? kFloat32 : kFloat64);
  return cast(clamp(steps + spread(in[2], axis, in[0]), lowest_value(dtype), highest_value(dtype)), dtype);
}

TensorType Dequantize::infer(Operands in) const { return {kFloat32, checked_shape(in, axis)}; }

Tensor Dequantize::expand(Operands in) const {
  return (cast(in[0], kFloat32) - spread(in[2], axis, in[0])) * spread(in[1], axis, in[0]);
}

TensorType IntegerMatMul::infer(Operands in) const {
  require_operands(in, 4, 4);
  require(in[1].rank() == 2, "{} is not a matrix", in[1].type());
  unify(in[0].size(-1), in[1].size(0));
  return {kInt32, with_size(in[0].shape(), -1, in[1].size(1))};
}

Tensor IntegerMatMul::expand(Operands in) const {
  return matmul(cast(in[0], kInt32) - in[2], cast(in[1], kInt32) - in[3]);
}

}  // namespace torchport::ir
