#include "lowering/ir/ops/fourier.h"

#include <numbers>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {

TensorTypes Dft::infer(Operands in) const {
  require_operands(in, 1, 2);
  require_same_dtype(in);
  const Tensor x = in[0];
  require(is_floating(x.dtype()) && x.type().has_axis(axis) && possibly((length > 0) & (x.size(axis) <= length)),
          "cannot transform axis {} of {} as {} points", axis, x.type(), length);
  return TensorTypes(2, {x.dtype(), with_size(unify(x.shape(), in.back().shape()), axis, count)});
}

Tensors Dft::expand(Operands in) const {
  // Whole turns are dropped in integers, since a float holds a large angle too coarsely.
  const Tensor steps = unsqueeze(iota(in[0].size(axis)), 1) * iota(count) % length;
  const Tensor angles = cast(steps, in[0].dtype()) * (-2 * std::numbers::pi / Tensor(length));
  const auto times = [&](Tensor x, Tensor waves) { return move_axis(matmul(move_axis(x, axis, -1), waves), -1, axis); };
  const Tensor cosines = cos(angles);
  const Tensor sines = sin(angles);
  if (in.size() == 1) return {times(in[0], cosines), times(in[0], sines)};
  return {times(in[0], cosines) - times(in[1], sines), times(in[0], sines) + times(in[1], cosines)};
}

}  // namespace torchport::ir
