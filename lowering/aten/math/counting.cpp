// Distinct elements, and histograms.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/control.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/sorting.h"

namespace torchport {
namespace {

// Stable sorts by each column, last first, leave the rows in dictionary order.
Tensor dictionary_order(Tensor rows) {
  const Size columns = rows.size(1);
  return repeat(columns, {iota(rows.size(0))}, [&](const Size& index, const Tensors& order) -> Tensors {
    const Tensor keys = take(select(rows, 1, columns - 1 - index), 0, order[0]);
    return {take(order[0], 0, sort(keys, 0).second)};
  })[0];
}

// The distinct elements or slices, which of them each of `x` is, and how often each occurs. Without sorting, only
// neighbours are merged.
std::tuple<Tensor, Tensor, Tensor> unique(Tensor x, optional<int64_t> dim, bool sorts, bool gives_inverse,
                                          bool gives_counts) {
  const Tensor items = dim ? move_axis(x, *dim, 0) : flatten(x);
  const Size count = items.size(0);
  const Tensor rows = reshape(items, {count, product(part_of(items.shape(), 1))});
  const Tensor order = sorts ? dictionary_order(rows) : iota(count);
  const Tensor previous = take(order, 0, maximum(iota(count) - 1, 0));
  const Tensor is_new = (iota(count) == 0) | reduce_any(take(rows, 0, order) != take(rows, 0, previous), {1});
  const Tensor starts = true_positions(is_new);

  const Tensor distinct = take(dim ? x : items, dim.value_or(0), take(order, 0, starts));
  const Tensor inverse = scatter_elements(order, 0, order, cumsum(cast(is_new, kInt64), 0) - 1);
  const Tensor counts = differences(pad_axis(starts, 0, 0, 1, count), 0);
  // Along a dim, PyTorch gives both whether it is asked or not.
  const Tensor nothing = zeros({0}, kInt64);
  if (dim) return {distinct, inverse, counts};
  return {distinct, gives_inverse ? reshape(inverse, x.shape()) : nothing, gives_counts ? counts : nothing};
}

Tensor tally(const Size& count, Tensor bins, Tensor weights, DType dtype) {
  return scatter_elements(zeros({count}, dtype), 0, bins, weights, Combine::kAdd);
}

Tensor bincount(Tensor x, optional<Tensor> weights, const Size& least_count) {
  const Size count = as_size(reduce_max(pad_axis(cast(x, kInt64) + 1, 0, 0, 1, least_count), {0}), kCountRange);
  if (!weights || x.numel() == 0) return tally(count, x, 1, kInt64);
  return tally(count, x, *weights, weights->dtype() == kFloat32 ? kFloat32 : kFloat64);
}

struct Interval {
  Tensor low;
  Tensor high;

  Interval widened_if_empty(double by) const {
    return {where(low == high, low - by, low), where(low == high, high + by, high)};
  }
  Tensor contains(Tensor x) const { return (low <= x) & (x <= high); }
};

Interval extent(Tensor x) { return {reduce_min(x, {0}), reduce_max(x, {0})}; }

Tensor histc(Tensor x, const Size& bins, double low, double high) {
  x = flatten(x);
  const Interval range = (low == high && x.numel() != 0 ? extent(x) : Interval{low, high}).widened_if_empty(1);
  const Tensor bin = where(range.contains(x), (x - range.low) * bins / (range.high - range.low), 0);
  return tally(bins, minimum(cast(bin, kInt64), bins - 1), range.contains(x), x.dtype());
}

// `points` is [count, coordinates], and `range` has two numbers for each coordinate.
Tensors even_edges(Tensor points, const Shape& bins, const optional<Tensors>& range) {
  require(!range || range->size() == 2 * bins.size(), "there should be two bounds for each coordinate");
  Tensors edges;
  for (size_t i = 0; i < bins.size(); ++i) {
    const Interval given = range                 ? Interval{(*range)[2 * i], (*range)[2 * i + 1]}
                           : points.numel() == 0 ? Interval{0, 1}
                                                 : extent(select(points, 1, i));
    const auto [low, high] = given.widened_if_empty(0.5);
    edges.push_back(lerp(low, high, iota(bins[i] + 1, points.dtype()) / bins[i]));
  }
  return edges;
}

Tensor histogram(Tensor points, const Tensors& edges, optional<Tensor> weights, bool density) {
  Shape shape;
  Tensor cell = zeros({points.size(0)}, kInt64);
  Tensor is_inside = true;
  Tensor volumes = cast(1, points.dtype());
  for (size_t i = 0; i < edges.size(); ++i) {
    const Tensor x = select(points, 1, i);
    const Size bins = shape.emplace_back(edges[i].size(0) - 1);
    cell = cell * bins + clamp(search_sorted(edges[i], x, /*count_equal=*/true) - 1, 0, bins - 1);
    is_inside = is_inside & Interval{select(edges[i], 0, 0), select(edges[i], 0, -1)}.contains(x);
    volumes = unsqueeze(volumes, -1) * differences(edges[i], 0);
  }
  const Tensor totals =
      tally(product(shape), cell, where(is_inside, weights ? flatten(*weights) : 1, 0), points.dtype());
  return density ? reshape(totals / reduce_sum(totals, {0}), shape) / volumes : reshape(totals, shape);
}

// `bins` is a count, or a count or a tensor of edges for each coordinate.
std::pair<Tensor, Tensors> histogramdd(Tensor x, const Value& bins, const optional<Tensors>& range,
                                       optional<Tensor> weights, bool density) {
  const Tensor points = flatten(x, 0, -2);
  const std::vector<Value> each = bins.is<Size>() ? std::vector(x.size(-1).constant(), bins) : items_of(bins);
  unify(x.size(-1), each.size());
  const Value list = list_or_tuple_of(each, false);
  const Tensors edges =
      each.at(0).is<Size>() ? even_edges(points, from_value<Shape>(list), range) : from_value<Tensors>(list);
  return {histogram(points, edges, weights, density), edges};
}

void lower_histograms(Registry& lower) {
  lower("aten::bincount(Tensor self, Tensor? weights=None, int minlength=0) -> Tensor", bincount);
  lower("aten::histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor", histc);
  constexpr auto kWeighing = "Tensor? weight=None, bool density=False";
  lower(fmt::format("aten::histogram(Tensor self, Tensor bins, *, {}) -> (Tensor, Tensor)", kWeighing),
        [](Tensor x, Tensor edges, optional<Tensor> weights, bool density) {
          return std::pair(histogram(reshape(x, {x.numel(), 1}), {edges}, weights, density), edges);
        });
  lower(fmt::format("aten::histogram(Tensor self, int bins=100, *, float[]? range=None, {}) -> (Tensor, Tensor)",
                    kWeighing),
        [](Tensor x, const Size& bins, const optional<Tensors>& range, optional<Tensor> weights, bool density) {
          const auto [totals, edges] = histogramdd(reshape(x, {x.numel(), 1}), bins, range, weights, density);
          return std::pair(totals, edges[0]);
        });
  lower(
      fmt::format("aten::histogramdd(Tensor self, Any bins, float[]? range=None, {}) -> (Tensor, Tensor[])", kWeighing),
      histogramdd);
  lower(fmt::format("aten::_histogramdd_bin_edges(Tensor self, int[] bins, *, float[]? range=None, {}) -> Tensor[]",
                    kWeighing),
        [](Tensor x, const Shape& bins, const optional<Tensors>& range, const Value& /*weight*/, bool /*density*/) {
          return even_edges(flatten(x, 0, -2), bins, range);
        });
  lower(fmt::format("aten::_histogramdd_from_bin_cts|_histogramdd_from_bin_tensors(Tensor self, Any bins, *, "
                    "float[]? range=None, {}) -> Tensor",
                    kWeighing),
        [](Tensor x, const Value& bins, const optional<Tensors>& range, optional<Tensor> weights, bool density) {
          return histogramdd(x, bins, range, weights, density).first;
        });
}

}  // namespace

void lower_counting(Registry& lower) {
  // PyTorch sorts whatever `sorted` says.
  constexpr auto kExtras = "bool return_inverse=False, bool return_counts=False";
  lower("aten::_unique(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)",
        [](Tensor x, bool /*sorted*/, bool gives_inverse) {
          const auto [distinct, inverse, counts] = unique(x, {}, true, gives_inverse, false);
          return std::pair(distinct, inverse);
        });
  lower(fmt::format("aten::_unique2(Tensor self, bool sorted=True, {}) -> (Tensor, Tensor, Tensor)", kExtras),
        [](Tensor x, bool /*sorted*/, bool inverse, bool counts) { return unique(x, {}, true, inverse, counts); });
  lower(
      fmt::format("aten::unique_dim(Tensor self, int dim, bool sorted=True, {}) -> (Tensor, Tensor, Tensor)", kExtras),
      [](Tensor x, int64_t dim, bool /*sorted*/, bool inverse, bool counts) {
        return unique(x, dim, true, inverse, counts);
      });
  lower(fmt::format("aten::unique_consecutive(Tensor self, {}, int? dim=None) -> (Tensor, Tensor, Tensor)", kExtras),
        [](Tensor x, bool inverse, bool counts, optional<int64_t> dim) {
          return unique(x, dim, false, inverse, counts);
        });
  lower(fmt::format("aten::unique_dim_consecutive(Tensor self, int dim, {}) -> (Tensor, Tensor, Tensor)", kExtras),
        [](Tensor x, int64_t dim, bool inverse, bool counts) { return unique(x, dim, false, inverse, counts); });
  lower_histograms(lower);
}

}  // namespace torchport
