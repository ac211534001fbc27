// Folds batch norm into the convolution before it.
//
// With known statistics, batch norm scales and shifts each channel, which the convolution's weight and bias can do at
// no cost. The scaled weight is a recipe, so it exists only a piece at a time, as the writer streams it.
#include <algorithm>
#include <cmath>
#include <cstring>

#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/layers.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/ops/windows.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

constexpr size_t kScaledAtOnce = 1 << 14;  // Stays in the cache.

// The weight, with each part of it multiplied by the factor of the output channel that it feeds.
TensorData scaled(const TensorData& weight, const Convolution& op, std::vector<float> factors) {
  // A weight is [out, in / groups, ...], or if transposed [in, out / groups, ...].
  const size_t run = contiguous_strides(weight.shape)[op.transposed ? 1 : 0];
  const size_t group_channels = factors.size() / op.groups.constant();
  const size_t group_elements = weight.numel() / op.groups.constant();
  const auto produce = [=, factors = std::move(factors)](const Sink& sink) {
    std::vector<float> values;
    size_t done = 0;
    weight.stream([&](Bytes piece) {
      while (!piece.empty()) {
        values.resize(std::min(piece.size() / sizeof(float), kScaledAtOnce));
        const size_t bytes = values.size() * sizeof(float);
        std::memcpy(values.data(), piece.data(), bytes);
        for (size_t at = 0, count = 0; at < values.size(); at += count, done += count) {
          count = std::min(run - done % run, values.size() - at);
          const float factor = factors[done / group_elements * group_channels + done / run % group_channels];
          for (float& value : std::span(values).subspan(at, count)) value *= factor;
        }
        sink({reinterpret_cast<const uint8_t*>(values.data()), bytes});
        piece = piece.subspan(bytes);
      }
    });
  };
  return TensorData::contiguous(kFloat32, weight.shape, computed_storage(weight.byte_count(), produce));
}

Tensor with_norm_folded(const Node& convolution, const BatchNorm& norm, const Tensors& norm_operands) {
  const auto floats = [&](size_t i) { return known_data(norm_operands[i])->floats(); };
  const std::vector<double> scale = floats(1);
  const std::vector<double> mean = floats(3);
  const std::vector<double> variance = floats(4);
  const Tensors& in = convolution.operands;
  const std::vector<double> old_bias = in.size() > 2 ? known_data(in[2])->floats() : std::vector(mean.size(), 0.0);
  std::vector<double> bias = floats(2);
  std::vector<float> factors;
  for (size_t channel = 0; channel < bias.size(); ++channel) {
    factors.push_back(static_cast<float>(scale[channel] / std::sqrt(variance[channel] + norm.epsilon)));
    bias[channel] += (old_bias[channel] - mean[channel]) * factors.back();
  }
  const Constant& weight = *made_by<Constant>(in[1]);
  const std::string& bias_label = made_by<Constant>(in.size() > 2 ? in[2] : norm_operands[2])->label;
  Builder::current().origin = convolution.origin;
  return emit(convolution.op,
              {in[0], constant(scaled(weight.data, *convolution.op.as<Convolution>(), factors), weight.label),
               constant(TensorData::of(kFloat32, {std::ssize(bias)}, bias), bias_label)});
}

bool has_known_parameters(const Tensors& operands) {
  return std::ranges::all_of(std::span(operands).subspan(1), known_data);
}

}  // namespace

void fold_batch_norms(Graph& graph) {
  UseCounts uses = count_uses(graph);
  rewrite(graph, [&](const Node& node, const Tensors& operands) -> std::optional<Tensors> {
    const auto* norm = node.op.as<BatchNorm>();
    if (norm == nullptr || made_by<Convolution>(node.operands[0]) == nullptr) return std::nullopt;
    const Tensor convolved = node.operands[0];
    const Tensor weight = operand_of(convolved, 1);
    const Node& convolution = *operands[0].value()->producer;
    // Folding would store a shared weight twice, or compute a shared result twice.
    if (uses[convolved.value()] > 1 || uses[weight.value()] > 1) return std::nullopt;
    if (weight.dtype() != kFloat32 || !has_known_parameters(operands) || !has_known_parameters(convolution.operands))
      return std::nullopt;
    return Tensors{with_norm_folded(convolution, *norm, operands)};
  });
}

}  // namespace torchport::ir
