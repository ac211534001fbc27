// Running totals, and calculus on sampled functions.
#include "lowering/ir/build/scans.h"

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"

namespace torchport {
namespace {

Tensor running_total(Tensor (*run)(Tensor, int64_t), Tensor x, int64_t dim, optional<DType> dtype) {
  x = cast(x, dtype.value_or(is_integer_or_bool(x.dtype()) ? kInt64 : x.dtype()));
  return cast(run(widened(x), dim), x.dtype());
}

Tensor cumprod(Tensor x, int64_t dim) { return scan(x, dim, operator*); }

// The position is that of the latest element to reach the extreme.
std::pair<Tensor, Tensor> running_extreme(Tensor (*pick)(Tensor, Tensor), Tensor x, int64_t dim) {
  if (x.rank() == 0) return {x, zeros({}, kInt64)};
  const Tensor values = scan(x, dim, pick);
  return {values, scan(where(is_nan(x) | (x == values), positions_along(x, dim), 0), dim, maximum)};
}

Tensor diff(Tensor x, int64_t order, int64_t dim, optional<Tensor> prepend, optional<Tensor> append) {
  constexpr int64_t kHighestOrder = 1024;
  require(order <= kHighestOrder, "differences of an order above {} do not convert", kHighestOrder);
  if (order > 0 && prepend) x = concat({*prepend, x}, dim);
  if (order > 0 && append) x = concat({x, *append}, dim);
  for (; order > 0 && x.size(dim) != 0; --order) x = differences(x, dim);
  return x;
}

Tensor all_but_last(Tensor x, int64_t axis) { return slice(x, axis, 0, max(x.size(axis) - 1, 0)); }
Tensor all_but_first(Tensor x, int64_t axis) { return slice(x, axis, min(x.size(axis), 1), max(x.size(axis) - 1, 0)); }

// The gaps between sample points, which are given as coordinates or as one number.
Tensor gaps_along(Tensor y, int64_t axis, Tensor spacing) {
  if (spacing.rank() == 0) return spacing;
  if (spacing.rank() == 1) return along_axis(differences(spacing, 0), axis, y.rank());
  return differences(spacing, spacing.rank() < y.rank() ? axis - y.rank() : axis);
}

Tensor trapezoids(Tensor y, Tensor spacing, int64_t axis) {
  return (all_but_last(y, axis) + all_but_first(y, axis)) * gaps_along(y, axis, spacing) / 2;
}

// The slope at each point of the parabola through it and its neighbours; or, at the ends, perhaps of a line.
Tensor derivative(Tensor y, Tensor spacing, int64_t axis, int64_t edge_order) {
  require(edge_order == 1 || edge_order == 2, "there is no edge order {}", edge_order);
  const Tensor rises = differences(as_floating(y), axis);
  const Tensor gaps = broadcast_to(cast(gaps_along(y, axis, spacing), floating_type({y, spacing})), rises.shape());
  const Tensor slopes = rises / gaps;
  const Tensor bends = differences(slopes, axis) / (all_but_last(gaps, axis) + all_but_first(gaps, axis));
  const auto at_end = [&](int64_t end, int64_t direction) {
    const auto pick = [&](Tensor of) { return unsqueeze(select(of, axis, end), axis); };
    return edge_order == 1 ? pick(slopes) : pick(slopes) + direction * pick(gaps) * pick(bends);
  };
  return concat({at_end(0, -1), all_but_last(slopes, axis) + all_but_last(gaps, axis) * bends, at_end(-1, 1)}, axis);
}

// One spacing serves for every axis.
Tensors gradient(Tensor y, const optional<Tensors>& spacing, const optional<Ints>& dims, int64_t edge_order) {
  const Ints axes = dims.value_or(axes_of(y));
  const Tensors spacings = spacing.value_or(Tensors{1});
  require(spacings.size() == 1 || spacings.size() == axes.size(), "there should be a spacing for each axis");
  Tensors results;
  for (size_t i = 0; i < axes.size(); ++i)
    results.push_back(derivative(y, spacings[i % spacings.size()], y.axis(axes[i]), edge_order));
  return results;
}

}  // namespace

void lower_scans(Registry& lower) {
  lower("aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
        [](Tensor x, int64_t dim, optional<DType> dtype) { return running_total(cumsum, x, dim, dtype); });
  lower("aten::cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
        [](Tensor x, int64_t dim, optional<DType> dtype) { return running_total(cumprod, x, dim, dtype); });
  lower("aten::cummax(Tensor self, int dim) -> (Tensor, Tensor)",
        [](Tensor x, int64_t dim) { return running_extreme(maximum, x, dim); });
  lower("aten::cummin(Tensor self, int dim) -> (Tensor, Tensor)",
        [](Tensor x, int64_t dim) { return running_extreme(minimum, x, dim); });
  lower("aten::logcumsumexp|_logcumsumexp(Tensor self, int dim) -> Tensor",
        [](Tensor x, int64_t dim) { return cast(scan(widened(x), dim, log_add_exp), x.dtype()); });

  lower("aten::diff(Tensor self, int n=1, int dim=-1, Tensor? prepend=None, Tensor? append=None) -> Tensor", diff);
  lower("aten::gradient(Tensor self, *, Tensor[1]? spacing=None, int[1]? dim=None, int edge_order=1) -> Tensor[]",
        gradient);
  for (const char* spacing : {"Tensor x", "Scalar dx=1"}) {
    lower(fmt::format("aten::trapezoid|trapz(Tensor y, {}, int dim=-1) -> Tensor", spacing),
          [](Tensor y, Tensor x, int64_t dim) {
            const Tensor area = reduce_sum(trapezoids(y, x, y.axis(dim)), {y.axis(dim)});
            return y.size(dim) == 0 ? cast(area, y.dtype()) : area;
          });
    lower(fmt::format("aten::cumulative_trapezoid(Tensor y, {}, int dim=-1) -> Tensor", spacing),
          [](Tensor y, Tensor x, int64_t dim) { return cumsum(trapezoids(y, x, y.axis(dim)), y.axis(dim)); });
  }
}

}  // namespace torchport
