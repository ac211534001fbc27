#include "lowering/ir/ops/layers.h"

#include <algorithm>

#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"

namespace torchport::ir {
namespace {

// The type of the first operand, once each of the others is known to match its axes from `first` on.
TensorType with_parameters(Operands in, int64_t first, int64_t count) {
  require_same_dtype(in);
  require(is_floating(in[0].dtype()), "cannot normalize {}", in[0].type());
  TensorType out = in[0].type();
  for (const Tensor& parameter : in.subspan(1)) {
    const Shape sizes = unify(part_of(out.shape, first, first + count), parameter.shape());
    std::ranges::copy(sizes, out.shape.begin() + first);
  }
  return out;
}

TensorType with_trailing_parameters(Operands in) {
  require(in[1].rank() <= in[0].rank(), "cannot normalize {} over {}", in[0].type(), in[1].shape());
  return with_parameters(in, in[0].rank() - in[1].rank(), in[1].rank());
}

}  // namespace

TensorType Linear::infer(Operands in) const {
  require_operands(in, 2, 3);
  require_same_dtype(in);
  const Tensor x = in[0];
  const Tensor weight = in[1];
  require(x.rank() == 2 && weight.rank() == 2, "{} is not a weight for {}", weight.type(), x.type());
  unify(x.size(-1), weight.size(1));
  if (in.size() > 2) unify(in[2].shape(), {weight.size(0)});
  return {x.dtype(), with_size(x.shape(), -1, weight.size(0))};
}

Tensor Linear::expand(Operands in) const {
  const Tensor y = matmul(in[0], transpose(in[1]));
  return in.size() > 2 ? y + in[2] : y;
}

TensorType BatchNorm::infer(Operands in) const {
  require_operands(in, 5, 5);
  return with_parameters(in, 1, 1);
}

Tensor BatchNorm::expand(Operands in) const {
  const auto channels = [&](size_t i) { return along_axis(widened(in[i]), 1, in[0].rank()); };
  return cast((in[0] - channels(3)) * (channels(1) * rsqrt(channels(4) + epsilon)) + channels(2), in[0].dtype());
}

TensorType GroupNorm::infer(Operands in) const {
  require_operands(in, 3, 3);
  require(possibly(groups > 0) && possibly(equal(in[0].size(1) % groups, 0)),
          "the channels of {} do not fall into {} groups", in[0].type(), groups);
  return with_parameters(in, 1, 1);
}

Tensor GroupNorm::expand(Operands in) const {
  const Tensor x = in[0];
  const Tensor standard = reshape(Moments(in_groups(x, groups), {2}).standardized(epsilon), x.shape());
  return cast(standard * along_axis(in[1], 1, x.rank()) + along_axis(in[2], 1, x.rank()), x.dtype());
}

TensorType LayerNorm::infer(Operands in) const {
  require_operands(in, 2, 3);
  return with_trailing_parameters(in);
}

Tensor LayerNorm::expand(Operands in) const {
  const Tensor y = Moments(in[0], last_axes(in[1].rank())).standardized(epsilon) * in[1];
  return cast(in.size() > 2 ? y + in[2] : y, in[0].dtype());
}

TensorType RmsNorm::infer(Operands in) const {
  require_operands(in, 2, 2);
  return with_trailing_parameters(in);
}

Tensor RmsNorm::expand(Operands in) const {
  const Tensor x = widened(in[0]);
  return cast(x * rsqrt(reduce_mean(x * x, last_axes(in[1].rank()), kKeepDims) + epsilon) * in[1], in[0].dtype());
}

}  // namespace torchport::ir
