// The step by which networks that enlarge images trade channels for pixels.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// From [batch, channels * factor * factor, height, width] to [batch, channels, height * factor, width * factor].
struct PixelShuffle {
  static constexpr auto kName = "pixel_shuffle";
  static constexpr auto kTraits = kIsLinear;
  int64_t factor = 1;

  Fields fields() { return {{"factor", &factor}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
