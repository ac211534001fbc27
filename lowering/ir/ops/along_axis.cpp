#include "lowering/ir/ops/along_axis.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

const TensorType& numbers_along(int64_t axis, Operands in) {
  require_operands(in, 1, 1);
  const TensorType& type = in[0].type();
  require(type.has_axis(axis) && (is_floating(type.dtype) || is_integer(type.dtype)), "{} has no numbers along axis {}",
          type, axis);
  return type;
}

template <class Wrapping, class T>
std::vector<T> running_sums(std::vector<T> values, const Ints& shape, int64_t axis) {
  const int64_t stride = contiguous_strides(shape)[axis];
  for (int64_t i = 0; i < std::ssize(values); ++i)
    if (i / stride % shape[axis] > 0) values[i] = static_cast<Wrapping>(values[i]) + values[i - stride];
  return values;
}

}  // namespace

TensorType Softmax::infer(Operands in) const {
  const TensorType& type = numbers_along(axis, in);
  require(is_floating(type.dtype), "cannot take the softmax of {}", type);
  return type;
}

Tensor Softmax::expand(Operands in) const {
  const Tensor x = widened(in[0]);
  const Tensor shifted = x - reduce_max(x, {axis}, kKeepDims);  // Keeps exp() finite.
  const Tensor total = reduce_sum(exp(shifted), {axis}, kKeepDims);
  return cast(is_log ? shifted - log(total) : exp(shifted) / total, in[0].dtype());
}

TensorType CumSum::infer(Operands in) const { return numbers_along(axis, in); }

TensorData CumSum::fold(Constants in, const TensorType& out) const {
  const Ints& shape = in[0].shape;
  if (is_floating(out.dtype))
    return TensorData::of(out.dtype, shape, running_sums<double>(in[0].floats(), shape, axis));
  return TensorData::of(out.dtype, shape, running_sums<uint64_t>(in[0].integers(), shape, axis));
}

Tensor CumSum::expand(Operands in) const { return scan(in[0], axis, operator+); }

TensorType ArgExtreme::infer(Operands in) const {
  const TensorType& type = numbers_along(axis, in);
  require(type.shape[axis] != 0, "{} has no largest or smallest element", type);
  return {kInt64, with_size(type.shape, axis, 1)};
}

Tensor ArgExtreme::expand(Operands in) const {
  const Tensor x = in[0];
  const Tensor extreme = (largest ? reduce_max : reduce_min)(x, {axis}, kKeepDims);
  return reduce_min(where(x == extreme, positions_along(x, axis), x.size(axis) - 1), {axis}, kKeepDims);
}

TensorType TopK::infer(Operands in) const {
  const TensorType& type = numbers_along(axis, in);
  require(possibly((k >= 0) & (k <= type.shape[axis])), "axis {} of {} does not have {} elements", axis, type, k);
  return {kInt64, with_size(type.shape, axis, k)};
}

}  // namespace torchport::ir
