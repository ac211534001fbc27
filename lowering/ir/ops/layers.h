// The layers of neural networks that targets have as single operators.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Takes an input of [rows, in], a weight of [out, in], and perhaps a bias of [out].
struct Linear {
  static constexpr auto kName = "linear";

  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Takes an image, and vectors over its channels: scale, bias, mean and variance.
struct BatchNorm {
  static constexpr auto kName = "batch_norm";
  double epsilon = 0;

  Fields fields() { return {{"epsilon", &epsilon}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Takes an image, and a scale and a bias for each channel. With a group for each channel it is instance norm.
struct GroupNorm {
  static constexpr auto kName = "group_norm";
  Size groups;
  double epsilon = 0;

  Fields fields() { return {{"groups", &groups}, {"epsilon", &epsilon}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Takes an input, a scale with the shape of the last axes, which are normalized, and perhaps such a bias.
struct LayerNorm {
  static constexpr auto kName = "layer_norm";
  double epsilon = 0;

  Fields fields() { return {{"epsilon", &epsilon}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// The same, but it does not subtract the mean, and has no bias.
struct RmsNorm {
  static constexpr auto kName = "rms_norm";
  double epsilon = 0;

  Fields fields() { return {{"epsilon", &epsilon}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
