// What float and quantized recurrent networks share: everything but how one layer applies its parameters.
#pragma once

#include <array>

#include "lowering/evaluator/registry.h"
#include "lowering/ir/ops/recurrent.h"

namespace torchport {

inline constexpr auto kRecurrences = std::to_array<std::pair<std::string_view, ir::Recurrence>>({
    {"rnn_tanh", ir::Recurrence::kTanh},
    {"rnn_relu", ir::Recurrence::kRelu},
    {"gru", ir::Recurrence::kGru},
    {"lstm", ir::Recurrence::kLstm},
});

/// One direction of a layer, as `ir::run_sequence` takes it.
struct Direction {
  Tensor sequence;
  std::function<Tensors(Tensor item, const Tensors& state)> step;
};

struct Layer {
  Tensor input;
  Tensors state;  // With a first axis for the direction.
  std::optional<Tensor> lengths;
  std::span<const Value> params;

  /// Runs the layer step by step.
  Tensors run_directions(const std::function<Direction(size_t)>& direction) const;
};

/// Gives a layer's output and its last state.
using LayerRule = Tensors (*)(ir::Recurrence, const Layer&);

/// Defines `aten::<name>` for padded and for packed sequences.
void lower_network(Registry& lower, std::string_view name, ir::Recurrence kind, LayerRule rule);
/// One step of a cell. `hx` and the result are a tensor, or two for an LSTM.
Value advance_cell(ir::Recurrence kind, Tensor from_input, const Value& hx,
                   const std::function<Tensor(Tensor)>& from_state);

}  // namespace torchport
