// The ONNX forms of linear and normalization layers.
#include "lowering/ir/ops/layers.h"

#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

Tensors group_norm_node(const ir::GroupNorm& op, const Site& at) {
  const Tensor x = at.in[0];
  if (op.groups == x.size(1) && x.rank() > 2) return at.node("InstanceNormalization", at.in, {{"epsilon", op.epsilon}});
  if (at.version >= 21 && op.groups.is_constant() && x.rank() > 2 && certainly(x.size(0) > 0))
    return at.node("GroupNormalization", at.in, {{"num_groups", op.groups.constant()}, {"epsilon", op.epsilon}});
  const Tensor standard = reshape(group_norm(in_groups(x, op.groups), op.groups, {}, {}, op.epsilon), x.shape());
  return {standard * along_axis(at.in[1], 1, x.rank()) + along_axis(at.in[2], 1, x.rank())};
}

Tensors trailing_norm_node(const char* name, double epsilon, const Site& at) {
  if (at.in[1].numel() == 0) return {};
  return at.node(name, at.in, {{"axis", -at.in[1].rank()}, {"epsilon", epsilon}});
}

}  // namespace

void add_layer_forms(Target& target) {
  target.add<ir::Linear>({kFloats},
                         [](const ir::Linear&, const Site& at) { return at.node("Gemm", at.in, {{"transB", 1}}); });
  target.add<ir::BatchNorm>({kFloat}, [](const ir::BatchNorm& op, const Site& at) {
    return at.node("BatchNormalization", at.in, {{"epsilon", op.epsilon}});
  });
  target.add<ir::GroupNorm>({kFloat}, group_norm_node);
  target.add<ir::LayerNorm>({kFloat, 17}, [](const ir::LayerNorm& op, const Site& at) {
    return trailing_norm_node("LayerNormalization", op.epsilon, at);
  });
  target.add<ir::RmsNorm>({kFloat, 23}, [](const ir::RmsNorm& op, const Site& at) {
    return trailing_norm_node("RMSNormalization", op.epsilon, at);
  });
}

}  // namespace torchport::onnx
