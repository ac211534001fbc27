// Sorting and searching, and the statistics that are a place in sorted order.
#include "lowering/ir/build/sorting.h"

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/scans.h"

namespace torchport {
namespace {

Picked sort_by(Tensor x, int64_t dim, bool descending) { return sort(x, dim, descending ? kLargest : kSmallest); }

// The element of each run that `place_in` finds among the sorted ones.
Picked order_statistic(Tensor x, int64_t dim, bool keepdim, const std::function<Tensor(Tensor sorted)>& place_in) {
  if (x.rank() == 0) return {x, zeros({}, kInt64)};
  const auto [sorted, origins] = sort(x, dim);
  const Tensor place = broadcast_to(place_in(sorted), with_size(x.shape(), dim, 1));
  const auto pick = [&](Tensor from) { return drop_axes(gather_elements(from, dim, place), {dim}, keepdim); };
  return {pick(sorted), pick(origins)};
}

Tensor count_numbers(Tensor x, int64_t dim) { return reduce_sum(cast(!is_nan(x), kInt64), {dim}, kKeepDims); }

// The lower of two middle elements. NaNs are sorted to the end, so the count of numbers is the place of the first.
Picked median(Tensor x, int64_t dim, bool keepdim, bool ignores_nan) {
  return order_statistic(x, dim, keepdim, [&](Tensor sorted) {
    const Tensor count = count_numbers(sorted, dim);
    const Tensor middle = trunc_div(count - 1, 2);
    return ignores_nan ? middle : where(count < x.size(dim), count, middle);
  });
}

// The end of the first longest stretch of equal elements.
Picked mode(Tensor x, int64_t dim, bool keepdim) {
  return order_statistic(x, dim, keepdim, [&](Tensor sorted) {
    const Tensor places = positions_along(x, dim);
    const Tensor starts = scan(where(sorted == pad_axis(sorted, dim, 1, -1), 0, places), dim, maximum);
    return arg_extreme(kLargest, places - starts, dim, kKeepDims);
  });
}

Tensor quantile(Tensor x, Tensor q, optional<int64_t> dim, bool keepdim, std::string_view how, bool ignores_nan) {
  const Ints axes = dim ? sorted_axes(x, {*dim}) : axes_of(x);
  const Tensor sorted = sort(dim && x.rank() > 0 ? move_axis(x, *dim, -1) : flatten(x), -1).first;
  const Tensor count = count_numbers(sorted, -1);
  Tensor place = flatten(cast(q, x.dtype())) * maximum(count - 1, 0);
  if (!ignores_nan) place = where(count < sorted.size(-1), sorted.size(-1) - 1, place);

  const auto at = [&](Tensor whole) { return gather_elements(sorted, -1, cast(whole, kInt64)); };
  Tensor found;
  if (how == "lower") found = at(floor(place));
  else if (how == "higher") found = at(ceil(place));
  else if (how == "nearest") found = at(round(place));
  else if (how == "midpoint") found = lerp(at(floor(place)), at(ceil(place)), 0.5);
  else if (how == "linear") found = lerp(at(floor(place)), at(ceil(place)), place - floor(place));
  else refuse("`{}` is not a way to interpolate", how);

  Shape shape = q.shape();
  for (const int64_t axis : axes_of(x))
    if (const bool is_reduced = !dim || axis == axes[0]; !is_reduced || keepdim)
      shape.push_back(is_reduced ? 1 : x.size(axis));
  return reshape(move_axis(found, -1, 0), shape);
}

Tensor bucketize(Tensor values, Tensor boundaries, bool out_int32, bool right) {
  return cast(search_sorted(boundaries, values, right), out_int32 ? kInt32 : kInt64);
}

Tensor is_in(Tensor elements, Tensor tests, bool /*assume_unique*/, bool invert) {
  constexpr int64_t kMostCompared = 16;
  const DType dtype = result_type({elements, tests});
  elements = cast(elements, dtype);
  tests = flatten(cast(tests, dtype));
  if (certainly(tests.numel() <= kMostCompared)) return reduce_any(unsqueeze(elements, -1) == tests, {-1}) ^ invert;
  // A NaN at the end would mislead the search, and one more element gives every place something to compare.
  const Tensor sorted = sort(tests, 0).first;
  const Tensor places = search_sorted(where(is_nan(sorted), greatest(dtype), sorted), elements);
  return ((places < tests.numel()) & (take(pad_axis(sorted, 0, 0, 1), 0, places) == elements)) ^ invert;
}

void lower_medians(Registry& lower, std::string_view prefix, bool ignores_nan) {
  lower(fmt::format("aten::{}median(Tensor self) -> Tensor", prefix), [=](Tensor x) {
    // The median of nothing is NaN.
    const Tensor all =
        is_floating(x.dtype()) ? pad_axis(flatten(x), 0, 0, equal(x.numel(), 0).bit(), kNan) : flatten(x);
    return median(all, 0, false, ignores_nan).first;
  });
  lower(fmt::format("aten::{}median.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor, Tensor)", prefix),
        [=](Tensor x, int64_t dim, bool keepdim) { return median(x, dim, keepdim, ignores_nan); });
  lower(fmt::format("aten::{}quantile(Tensor self, Tensor q, int? dim=None, bool keepdim=False, "
                    "str interpolation='linear') -> Tensor",
                    prefix),
        [=](Tensor x, Tensor q, optional<int64_t> dim, bool keepdim, std::string_view how) {
          return quantile(x, q, dim, keepdim, how, ignores_nan);
        });
}

}  // namespace

void lower_sorting(Registry& lower) {
  lower("aten::sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor, Tensor)", sort_by);
  lower("aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) -> (Tensor, Tensor)",
        [](Tensor x, const Value& /*stable*/, int64_t dim, bool descending) { return sort_by(x, dim, descending); });
  lower("aten::argsort(Tensor self, int dim=-1, bool descending=False) -> Tensor",
        [](Tensor x, int64_t dim, bool descending) { return sort_by(x, dim, descending).second; });
  lower("aten::argsort.stable(Tensor self, *, bool stable, int dim=-1, bool descending=False) -> Tensor",
        [](Tensor x, bool /*stable*/, int64_t dim, bool descending) { return sort_by(x, dim, descending).second; });
  lower("aten::msort(Tensor self) -> Tensor", [](Tensor x) { return sort(x, 0).first; });
  lower("aten::topk(Tensor self, int k, int dim=-1, bool largest=True, bool sorted=True) -> (Tensor, Tensor)",
        [](Tensor x, const Size& k, int64_t dim, bool largest, bool /*sorted*/) {
          return top_k(largest ? kLargest : kSmallest, x, dim, k);
        });

  lower("aten::kthvalue(Tensor self, int k, int dim=-1, bool keepdim=False) -> (Tensor, Tensor)",
        [](Tensor x, const Size& k, int64_t dim, bool keepdim) {
          return order_statistic(x, dim, keepdim, [&](Tensor /*sorted*/) { return Tensor(k - 1); });
        });
  lower("aten::mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor, Tensor)", mode);
  lower_medians(lower, "", /*ignores_nan=*/false);
  lower_medians(lower, "nan", /*ignores_nan=*/true);

  lower("aten::bucketize(Tensor self, Tensor boundaries, *, bool out_int32=False, bool right=False) -> Tensor",
        bucketize);
  lower(
      "aten::searchsorted(Tensor sorted_sequence, Tensor self, *, bool out_int32=False, bool right=False, "
      "str? side=None, Tensor? sorter=None) -> Tensor",
      [](Tensor sequence, Tensor values, bool out_int32, bool right, optional<std::string_view> side,
         optional<Tensor> sorter) {
        if (sorter) sequence = gather_elements(sequence, -1, *sorter);
        return bucketize(values, sequence, out_int32, right || side == "right");
      });
  for (const char* operands : {"Tensor elements, Tensor test_elements", "Tensor elements, Scalar test_element",
                               "Scalar element, Tensor test_elements"})
    lower(fmt::format("aten::isin({}, *, bool assume_unique=False, bool invert=False) -> Tensor", operands), is_in);
}

}  // namespace torchport
