#include "lowering/ir/ops/fourier.h"

#include <numbers>

#include "lowering/ir/build/complex.h"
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
  const Tensor x = move_axis(in.size() == 1 ? in[0] : make_complex(in[0], in[1]), axis, -1);
  const Tensor spectrum = move_axis(matmul(x, polar(1, angles)), -1, axis);
  return {real(spectrum), imag(spectrum)};
}

}  // namespace torchport::ir
