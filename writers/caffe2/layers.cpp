// The Caffe2 forms of convolution, pooling, and linear, normalization and recurrent layers.
#include "lowering/ir/ops/layers.h"

#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/recurrent.h"
#include "lowering/ir/ops/windows.h"
#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {
namespace {

using ir::Window;

// Windows are arguments, so they cannot be symbolic.
bool is_supported(const Window& window) {
  return window.rank() <= 3 && is_static(joined(joined(window.kernel, window.stride), window.dilation));
}

ir::Attributes arguments_of(const Window& window, ir::Attributes arguments = {}) {
  arguments.push_back({"kernels", constants(window.kernel)});
  arguments.push_back({"strides", constants(window.stride)});
  arguments.push_back({"pads", constants(window.pads())});
  if (window.is_dilated()) arguments.push_back({"dilations", constants(window.dilation)});
  return arguments;
}

// `ConvTranspose` is only 2-D, and ignores dilation.
Tensors transposed_node(const ir::Convolution& op, const Site& at) {
  Window window = op.window;
  if (window.rank() != 2 || window.is_dilated() || !is_static(window.pads())) return {};
  Ints extra;
  for (Size& after : window.after) extra.push_back(max(-std::exchange(after, max(after, 0)), 0).constant());
  return at.node("ConvTranspose", at.in, arguments_of(window, {{"group", op.groups.constant()}, {"adjs", extra}}));
}

Tensors convolution_node(const ir::Convolution& op, const Site& at) {
  if (!is_supported(op.window)) return {};
  if (op.transposed) return transposed_node(op, at);
  if (is_static(op.window.pads()))
    return at.node("Conv", at.in, arguments_of(op.window, {{"group", op.groups.constant()}}));
  Tensors in = at.in;
  in[0] = op.window.padded(in[0], 0);
  return {ir::emit(ir::Convolution{op.window.without_padding(), op.groups}, in)};
}

Tensors pool_node(const ir::Pool& op, const Site& at) {
  using enum ir::Pool::By;
  const Window& window = op.window;
  const Tensor x = at.in[0];
  if (op.by == kArgMax || window.is_dilated()) return {};
  const char* name = op.by == kMax ? "MaxPool" : "AveragePool";
  if (window.covers(x)) return at.node(name, {x}, {{"global_pooling", 1}});
  if (!is_supported(window)) return {};
  if (window.has_narrow_padding())
    return at.node(name, {x}, arguments_of(window, {{"count_include_pad", op.by == kMean}}));
  if (op.by == kMeanInside) return {};
  return {ir::emit(ir::Pool{op.by, window.without_padding()}, {window.padded(x, op.by == kMax ? -kInfinity : 0)})};
}

// The operand at `index`, or else zeros, as a vector.
Tensor bias_at(const Site& at, size_t index, const Size& count) {
  return index < at.in.size() ? flatten(at.in[index]) : zeros({count}, at.in[0].dtype());
}

Tensors linear_node(const ir::Linear& /*op*/, const Site& at) {
  if (possibly(equal(at.in[1].numel(), 0))) return {};
  return at.node("FC", {at.in[0], at.in[1], bias_at(at, 2, at.in[1].size(0))});
}

// Both norms also give their statistics.
Tensors trailing_norm_node(const char* name, size_t statistics, ir::Attributes arguments, const Site& at) {
  const Tensor x = at.in[0];
  const Tensor scale = at.in[1];
  if (x.rank() < 2 || scale.rank() == 0 || scale.numel() == 0) return {};
  arguments.push_back({"axis", x.rank() - scale.rank()});
  return {first_of(name, {x, flatten(scale), bias_at(at, 2, scale.numel())}, at.out[0], statistics, arguments)};
}

Tensors group_norm_node(const ir::GroupNorm& op, const Site& at) {
  if (!op.groups.is_constant()) return {};
  return at.node("GroupNorm", at.in, {{"group", op.groups.constant()}, {"epsilon", op.epsilon}, {"is_test", 1}});
}

Tensors lstm_node(const ir::Recurrent& op, const Site& at) {
  if (op.kind != ir::Recurrence::kLstm || ir::Recurrent::lengths(at.in)) return {};
  const int64_t directions = at.in[1].size(0).constant();
  Tensors in{at.in[0], at.in[4], at.in[5]};
  for (int64_t direction = 0; direction < directions; ++direction)
    for (const Tensor& parameter : op.parameters(at.in, direction)) in.push_back(parameter);
  return at.node("InferenceLSTM", in,
                 {{"num_layers", 1}, {"has_biases", 1}, {"batch_first", 0}, {"bidirectional", directions == 2}});
}

}  // namespace

void add_layer_forms(Target& target) {
  target.add<ir::Convolution>({kFloat}, convolution_node);
  target.add<ir::Pool>({kFloat}, pool_node);
  target.add<ir::Linear>({kFloat}, linear_node);
  target.add<ir::GroupNorm>({kFloat}, group_norm_node);
  target.add<ir::Recurrent>({kFloat}, lstm_node);
  target.add<ir::BatchNorm>({kFloat}, [](const ir::BatchNorm& op, const Site& at) {
    return at.node("SpatialBN", at.in, {{"epsilon", op.epsilon}, {"is_test", 1}});
  });
  target.add<ir::LayerNorm>({kFloat}, [](const ir::LayerNorm& op, const Site& at) {
    return trailing_norm_node("LayerNorm", 2, {{"epsilon", op.epsilon}, {"elementwise_affine", 1}}, at);
  });
  target.add<ir::RmsNorm>({kFloat}, [](const ir::RmsNorm& op, const Site& at) {
    return trailing_norm_node("RMSNorm", 1, {{"eps", op.epsilon}}, at);
  });
}

}  // namespace torchport::caffe2
