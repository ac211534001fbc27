// The ONNX forms of the operations that fill a tensor with copies, or with random numbers.
#include <cmath>
#include <numbers>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/random.h"
#include "lowering/ir/ops/repetition.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

// Strictly between 0 and 1, from one toss of a coin for each bit.
Tensor tossed(const Shape& shape, DType dtype) {
  std::vector<double> bit_values;
  for (int bit = -1; bit >= std::ilogb(epsilon(dtype)); --bit) bit_values.push_back(std::ldexp(1, bit));
  const Tensor blank = zeros(joined(shape, {bit_values.size()}), kFloat32);
  const Tensor bits = native_all("Dropout", {blank, as_tensor(0.5), true}, {blank.type(), {kBool, blank.shape()}})[1];
  return reduce_sum(cast(bits, dtype) * constant(bit_values, dtype), {-1}) + epsilon(dtype) / 2;
}

// From opset 22, `Dropout` is the only random operator that ONNX Runtime has a kernel for.
Tensor random_by_dropout(const ir::Random& op) {
  const Tensor uniform = tossed(op.shape, op.dtype);
  if (op.distribution == ir::Random::Distribution::kUniform) return uniform;
  return sqrt(-2 * log(uniform)) * cos(2 * std::numbers::pi * tossed(op.shape, op.dtype));  // Box and Muller.
}

Tensors random_node(const ir::Random& op, const Site& at) {
  if (at.version >= 22) return {random_by_dropout(op)};
  const std::string name = op.distribution == ir::Random::Distribution::kUniform ? "RandomUniform" : "RandomNormal";
  if (op.shape.empty() || !is_static(op.shape)) return at.node(name + "Like", {zeros(op.shape, op.dtype)});
  return at.node(name, {}, {{"dtype", data_type(op.dtype)}, {"shape", constants(op.shape)}});
}

Tensors extend_node(const ir::Extend& op, const Site& at) {
  return at.node("Pad", {at.in[0], tensor_of_sizes(joined(op.before, op.after))},
                 {{"mode", op.mode == ir::Extend::Mode::kEdge ? "edge" : "reflect"}});
}

}  // namespace

void add_filling_forms(Target& target) {
  target.add<ir::Random>({kFloats}, random_node);
  target.add<ir::Extend>({kNumbers | kBytes | DTypes{kBool}}, extend_node);
  target.add<ir::Tile>({kFloats | kAllInts | DTypes{kBool}}, [](const ir::Tile& op, const Site& at) {
    return at.node("Tile", {at.in[0], tensor_of_sizes(op.counts)});
  });
}

}  // namespace torchport::onnx
