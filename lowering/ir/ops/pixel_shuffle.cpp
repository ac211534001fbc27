#include "lowering/ir/ops/pixel_shuffle.h"

#include "lowering/ir/build/shapes.h"

namespace torchport::ir {

TensorType PixelShuffle::infer(Operands in) const {
  require_operands(in, 1, 1);
  const Tensor x = in[0];
  const Size area = Size(factor) * factor;
  require(x.rank() == 4 && factor > 0 && possibly(equal(x.size(1) % area, 0)),
          "cannot spread the channels of {} over squares of {}", x.type(), factor);
  return {x.dtype(), {x.size(0), x.size(1) / area, x.size(2) * factor, x.size(3) * factor}};
}

Tensor PixelShuffle::expand(Operands in) const {
  const Shape shape = infer(in).shape;
  return reshape(permute(unflatten(in[0], 1, {shape[1], factor, factor}), {0, 1, 4, 2, 5, 3}), shape);
}

}  // namespace torchport::ir
