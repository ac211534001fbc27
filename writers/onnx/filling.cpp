// The ONNX forms of the operations that fill a tensor with copies, or with random numbers.
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/random.h"
#include "lowering/ir/ops/repetition.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

Tensors random_node(const ir::Random& op, const Site& at) {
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
