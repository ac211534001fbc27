// Complex arithmetic on pairs of real tensors.
#pragma once

#include "lowering/ir/ops/elementwise.h"

namespace torchport {

/// The parts broadcast and promote.
Tensor make_complex(Tensor real_part, Tensor imag_part);
Tensor polar(Tensor radius, Tensor angle);
/// Between a complex tensor and a real one with the two parts on its last axis.
Tensor as_pairs(Tensor x);
Tensor from_pairs(Tensor pairs);
/// These three also take real tensors.
Tensor real(Tensor x);
Tensor imag(Tensor x);
Tensor conj(Tensor x);

/// An elementwise function on operands of one precision, of which some are complex.
Tensor apply_to_complex(ir::Function function, const Tensors& operands);

}  // namespace torchport
