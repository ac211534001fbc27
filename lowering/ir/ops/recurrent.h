// Recurrent layers. Sequences are [time, batch, features], and a state is the hidden tensor, and for an LSTM its cell.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

enum class Recurrence : uint8_t { kTanh, kRelu, kGru, kLstm };

/// The next state, from the gates' inputs in PyTorch's order: the part that the input gives, and the state's part.
Tensors advance(Recurrence kind, Tensor from_input, Tensor from_state, const Tensors& state);

/// Runs `step` along a sequence, each of whose rows may have its own length. Gives every hidden tensor, and then the
/// last state. What lies beyond a row's length is unspecified.
Tensors run_sequence(Tensor sequence, const Tensors& state, std::optional<Tensor> lengths, bool backwards,
                     const std::function<Tensors(Tensor item, const Tensors& state)>& step);

/// Joins such results of each direction, as [time, batch, directions * hidden] and [directions, batch, hidden].
Tensors join_directions(const std::vector<Tensors>& directions);

/// One layer, forwards or both ways. Takes a sequence; then with a first axis for the direction, the weights for the
/// input and for the state, their biases end to end, and the state; and perhaps lengths. Gives as `join_directions`.
struct Recurrent {
  static constexpr auto kName = "recurrent";
  Recurrence kind = Recurrence::kTanh;

  Fields fields() { return {{"kind", Choice(&kind, "tanh relu gru lstm")}}; }
  TensorTypes infer(Operands in) const;
  Tensors expand(Operands in) const;

  Tensors state(Operands in) const { return {in.begin() + 4, in.begin() + (kind == Recurrence::kLstm ? 6 : 5)}; }
  static std::optional<Tensor> lengths(Operands in) {
    return in.back().rank() == 1 ? std::optional(in.back()) : std::nullopt;
  }
  /// As PyTorch has them: the weights for the input and for the state, and then their biases.
  Tensors parameters(Operands in, int64_t direction) const;
  /// Its weights and biases have their gates in ONNX's order. This makes one from PyTorch's, or turns one back.
  Tensor reordered(Tensor gates, bool back = false) const;
};

}  // namespace torchport::ir
