#include "lowering/ir/ops/repetition.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {

TensorType Tile::infer(Operands in) const {
  require_operands(in, 1, 1);
  TensorType out = in[0].type();
  require(counts.size() == out.shape.size(), "cannot repeat {} by {}", out, counts);
  for (int64_t axis = 0; axis < out.rank(); ++axis) {
    require(possibly(counts[axis] >= 0), "cannot repeat an axis {} times", counts[axis]);
    out.shape[axis] *= counts[axis];
  }
  return out;
}

std::optional<Tensor> Tile::simplify(Operands in) const {
  const TensorType out = infer(in);
  if (product(out.shape) == 0) return zeros(out.shape, out.dtype);
  for (int64_t axis = 0; axis < out.rank(); ++axis)
    if (counts[axis] != 1 && in[0].size(axis) != 1) return std::nullopt;
  return broadcast_to(in[0], out.shape);
}

Tensor Tile::expand(Operands in) const {
  Tensor x = in[0];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const Tensor one = unsqueeze(x, axis);
    x = flatten(broadcast_to(one, with_size(one.shape(), axis, counts[axis])), axis, axis + 1);
  }
  return x;
}

TensorType Extend::infer(Operands in) const {
  require_operands(in, 1, 1);
  TensorType out = in[0].type();
  require(before.size() == out.shape.size() && after.size() == out.shape.size(), "cannot pad {} by {} and {}", out,
          before, after);
  for (int64_t axis = 0; axis < out.rank(); ++axis) {
    const Size widest = max(before[axis], after[axis]);
    require(widest == 0 || possibly(out.shape[axis] > (mode == Mode::kReflect ? widest : 0)),
            "axis {} of {} is too short to be padded by {}", axis, in[0].type(), widest);
    out.shape[axis] += before[axis] + after[axis];
  }
  return out;
}

std::optional<Tensor> Extend::simplify(Operands in) const {
  return infer(in) == in[0].type() ? std::optional(in[0]) : std::nullopt;
}

Tensor Extend::expand(Operands in) const {
  Tensor x = in[0];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    if (before[axis] == 0 && after[axis] == 0) continue;
    const Size last = x.size(axis) - 1;
    const Tensor place = iota(before[axis] + x.size(axis) + after[axis]) - before[axis];
    x = take(x, axis, mode == Mode::kEdge ? clamp(place, 0, last) : last - abs(last - abs(place)));
  }
  return x;
}

}  // namespace torchport::ir
