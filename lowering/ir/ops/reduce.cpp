#include "lowering/ir/ops/reduce.h"

#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/movement.h"

namespace torchport::ir {
namespace {

// Reduces `count` runs of equal length. Integers come as unsigned where they may wrap.
template <class T, class Wrapping>
std::vector<T> reduce_runs(const std::vector<T>& values, int64_t count, Reduce::By by) {
  using enum Reduce::By;
  std::vector<T> results(count, by == kProduct ? 1 : 0);
  const size_t length = count == 0 ? 0 : values.size() / count;
  for (int64_t run = 0; run < count && length > 0; ++run) {
    T result = values[run * length];
    for (const T value : std::span(values).subspan(run * length + 1, length - 1)) {
      if (by == kSum || by == kMean) result = static_cast<Wrapping>(result) + static_cast<Wrapping>(value);
      else if (by == kProduct) result = static_cast<Wrapping>(result) * static_cast<Wrapping>(value);
      else if (by == kMax ? value > result : value < result) result = value;
    }
    results[run] = result;
  }
  if (by == kMean)
    for (T& result : results) result /= static_cast<T>(length);
  return results;
}

}  // namespace

TensorType Reduce::infer(Operands in) const {
  require_operands(in, 1, 1);
  const Tensor x = in[0];
  require(is_floating(x.dtype()) || (is_integer(x.dtype()) && by != By::kMean), "cannot reduce {} in this way",
          x.type());
  require(std::ranges::includes(axes_of(x), axes) && std::ranges::is_sorted(axes),
          "cannot reduce {} over the axes [{}]", x.type(), join(axes, ","));
  TensorType out{x.dtype()};
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const bool is_reduced = std::ranges::binary_search(axes, axis);
    require(!is_reduced || x.size(axis) != 0 || (by != By::kMax && by != By::kMin),
            "{} has no largest or smallest element", x.type());
    if (!is_reduced || keep_dims) out.shape.push_back(is_reduced ? 1 : x.size(axis));
  }
  return out;
}

std::optional<Tensor> Reduce::simplify(Operands in) const {
  if (count_along(in[0], axes) == 1) return reshape(in[0], infer(in).shape);
  if (in[0].numel() != 0) return std::nullopt;
  const double of_nothing = by == By::kMean ? std::numeric_limits<double>::quiet_NaN() : by == By::kProduct ? 1 : 0;
  return full(infer(in).shape, of_nothing, in[0].dtype());
}

TensorData Reduce::fold(Constants in, const TensorType& out) const {
  Ints order = axes_except(in[0].rank(), axes);
  order.insert(order.end(), axes.begin(), axes.end());
  const TensorData runs = in[0].permute(order);
  const int64_t count = product(out.shape).constant();
  if (is_floating(out.dtype))
    return TensorData::of(out.dtype, constants(out.shape), reduce_runs<double, double>(runs.floats(), count, by));
  return TensorData::of(out.dtype, constants(out.shape), reduce_runs<int64_t, uint64_t>(runs.integers(), count, by));
}

Tensors Reduce::expand(Operands in) const {
  if (by == By::kProduct) {
    Tensor x = widened(in[0]);
    for (const int64_t axis : axes) x = slice(scan(pad_axis(x, axis, 1, 0, 1), axis, operator*), axis, x.size(axis), 1);
    return {cast(reshape(x, infer(in).shape), in[0].dtype())};
  }
  if (by != By::kMean) return {};
  return {cast(emit(Reduce{By::kSum, axes, keep_dims}, {widened(in[0])}) / count_along(in[0], axes), in[0].dtype())};
}

TensorType MatMul::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  const Shape& a = in[0].shape();
  const Shape& b = in[1].shape();
  require(a.size() >= 2 && b.size() >= 2 && possibly(equal(a.back(), in[1].size(-2))), "cannot multiply {} by {}",
          in[0].type(), in[1].type());
  unify(a.back(), in[1].size(-2));
  const Shape batch = broadcast(Shape(a.begin(), a.end() - 2), Shape(b.begin(), b.end() - 2));
  return {in[0].dtype(), joined(batch, {in[0].size(-2), b.back()})};
}

// Repeating a matrix for each item of the batch is wasted work, since the product broadcasts by itself.
std::optional<Tensor> MatMul::simplify(Operands in) const {
  for (const size_t side : {0, 1}) {
    if (made_by<Broadcast>(in[side]) == nullptr) continue;
    Tensors narrow(in.begin(), in.end());
    narrow[side] = operand_of(in[side]);
    if (part_of(narrow[side].shape(), -2) == part_of(in[side].shape(), -2) && infer(narrow) == infer(in))
      return emit(*this, narrow);
  }
  return std::nullopt;
}

}  // namespace torchport::ir
