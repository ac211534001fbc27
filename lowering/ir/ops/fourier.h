// The discrete Fourier transform, from which all of `torch.fft` is made.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// The forward transform along `axis`, unscaled. It takes a real part and perhaps an imaginary one, and gives both.
struct Dft {
  static constexpr auto kName = "dft";
  int64_t axis = 0;
  Size length;  // Of the signal. The operands may be shorter, and the rest is then zero.
  Size count;   // How many frequencies to give, from the lowest.

  Fields fields() { return {{"axis", &axis}, {"length", &length}, {"count", &count}}; }
  TensorTypes infer(Operands in) const;
  Tensors expand(Operands in) const;
};

}  // namespace torchport::ir
