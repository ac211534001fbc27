// The ONNX forms of linear, normalization, attention and recurrent layers.
#include "lowering/ir/ops/layers.h"

#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/attention.h"
#include "lowering/ir/ops/recurrent.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

Tensors group_norm_node(const ir::GroupNorm& op, const Site& at) {
  const Tensor x = at.in[0];
  if (op.groups == x.size(1) && x.rank() > 2) return at.node("InstanceNormalization", at.in, {{"epsilon", op.epsilon}});
  if (at.version >= 21 && op.groups.is_constant() && x.rank() > 2 && certainly(x.size(0) > 0)) {
    // ONNX takes the variance as a difference of squares, which is accurate only about a mean of zero.
    const Tensor centred = cast(reshape(Moments(in_groups(x, op.groups), {2}).deviations, x.shape()), x.dtype());
    return at.node("GroupNormalization", {centred, at.in[1], at.in[2]},
                   {{"num_groups", op.groups.constant()}, {"epsilon", op.epsilon}});
  }
  const Tensor standard = reshape(group_norm(in_groups(x, op.groups), op.groups, {}, {}, op.epsilon), x.shape());
  return {standard * along_axis(at.in[1], 1, x.rank()) + along_axis(at.in[2], 1, x.rank())};
}

Tensors trailing_norm_node(const char* name, double epsilon, const Site& at) {
  if (at.in[1].numel() == 0) return {};
  return at.node(name, at.in, {{"axis", -at.in[1].rank()}, {"epsilon", epsilon}});
}

// ONNX's broadcasts only the bias, and its runtimes differ on which keys are causal when the lengths do.
Tensors attention_node(const ir::Attention& op, const Site& at) {
  const Shape batch = part_of(at.out[0].shape, 0, -2);
  if (batch.size() != 2 || op.scale <= 0 || possibly(equal(at.in[0].numel() * at.in[2].numel(), 0))) return {};
  Tensors in = at.in;
  for (Tensor& x : std::span(in).first(3)) x = broadcast_to(x, joined(batch, part_of(x.shape(), -2)));
  const Shape lengths{in[0].size(2), in[1].size(2)};
  const bool is_causal = op.is_causal && in.size() == 3 && lengths[0] == lengths[1];
  if (op.is_causal && !is_causal) {
    const Tensor hidden = ir::causal_bias(in[0], in[1]);
    in = {in[0], in[1], in[2], in.size() > 3 ? in[3] + hidden : hidden};
  }
  if (in.size() > 3) {
    // ONNX Runtime takes the lowest float for minus infinity. In PyTorch, a row of those sees every key.
    const double lowest = lowest_value(in[3].dtype());
    const Tensor bias = where(in[3] == lowest, lowest * (1 - epsilon(in[3].dtype())), in[3]);
    in[3] = broadcast_to(bias, joined(part_of(bias.shape(), 0, -2), lengths));
  }
  return at.node("Attention", in, {{"scale", op.scale}, {"is_causal", is_causal}});
}

Tensors recurrent_node(const ir::Recurrent& op, const Site& at) {
  using enum ir::Recurrence;
  const Shape& state = at.out[1].shape;
  if (!state[2].is_constant()) return {};
  ir::Attributes attributes{{"hidden_size", state[2].constant()}};
  if (state[0] == 2) attributes.push_back({"direction", "bidirectional"});
  if (op.kind == kGru) attributes.push_back({"linear_before_reset", 1});
  if (op.kind == kRelu) attributes.push_back({"activations", std::vector<std::string>(state[0].constant(), "Relu")});
  const std::optional<Tensor> lengths = ir::Recurrent::lengths(at.in);
  Tensors in{at.in[0], at.in[1], at.in[2], at.in[3], lengths ? cast(*lengths, kInt32) : Tensor()};
  for (const Tensor& part : op.state(at.in)) in.push_back(part);
  ir::TensorTypes out = at.out;
  out[0].shape = joined({at.in[0].size(0)}, state);
  Tensors results = native_all(op.kind == kLstm ? "LSTM" : op.kind == kGru ? "GRU" : "RNN", in, out, attributes);
  results[0] = state[0] == 1 ? squeeze(results[0], 1) : flatten(transpose(results[0], 1, 2), 2);
  return results;
}

}  // namespace

void add_layer_forms(Target& target) {
  target.add<ir::Linear>({kFloats},
                         [](const ir::Linear&, const Site& at) { return at.node("Gemm", at.in, {{"transB", 1}}); });
  target.add<ir::BatchNorm>({kFloat}, [](const ir::BatchNorm& op, const Site& at) {
    return at.node("BatchNormalization", at.in, {{"epsilon", op.epsilon}});
  });
  target.add<ir::Attention>({kFloat, 23}, attention_node);
  target.add<ir::Recurrent>({kFloat}, recurrent_node);
  target.add<ir::GroupNorm>({kFloat}, group_norm_node);
  target.add<ir::LayerNorm>({kFloat, 17}, [](const ir::LayerNorm& op, const Site& at) {
    return trailing_norm_node("LayerNormalization", op.epsilon, at);
  });
  target.add<ir::RmsNorm>({kFloat, 23}, [](const ir::RmsNorm& op, const Site& at) {
    return trailing_norm_node("RMSNormalization", op.epsilon, at);
  });
}

}  // namespace torchport::onnx
