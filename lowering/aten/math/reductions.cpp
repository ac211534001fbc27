// Sums, extremes and moments over axes, and softmax.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

using Dims = optional<Ints>;
using Reducer = Tensor (*)(Tensor, const Ints&, bool);

// Integers add up in int64 and narrow floats in float32, unless a dtype is given.
Tensor total(Reducer reduce, Tensor x, const Dims& dims, bool keepdim, optional<DType> dtype) {
  x = cast(x, dtype.value_or(is_integer_or_bool(x.dtype()) ? kInt64 : x.dtype()));
  return cast(reduce(widened(x), axes_meant(x, dims), keepdim), x.dtype());
}

Tensor sum_of_numbers(Tensor x, const Ints& axes, bool keepdim) {
  return reduce_sum(where(is_nan(x), false, x), axes, keepdim);
}
Tensor mean_of_numbers(Tensor x, const Ints& axes, bool keepdim) {
  return sum_of_numbers(x, axes, keepdim) / reduce_sum(cast(!is_nan(x), kInt64), axes, keepdim);
}

Tensor sum_to_size(Tensor x, const Shape& shape) {
  require(std::ssize(shape) <= x.rank(), "cannot sum {} to the shape {}", x.type(), shape);
  const Shape padded = joined(Shape(x.rank() - shape.size(), 1), shape);
  Ints axes;
  for (const int64_t axis : axes_of(x)) {
    if (padded[axis] == 1) axes.push_back(axis);
    else assume(equal(padded[axis], x.size(axis)));
  }
  return axes.empty() ? x : reshape(total(reduce_sum, x, axes, kKeepDims, {}), shape);
}

void lower_totals(Registry& lower) {
  // Files give these their dims as a list, so a lone number is a dtype.
  for (const auto& row : {std::pair("sum", &reduce_sum), std::pair("mean", &reduce_mean)}) {
    lower(fmt::format("aten::{}(Tensor self, *, ScalarType dtype) -> Tensor", row.first),
          [row](Tensor x, DType dtype) { return total(row.second, x, {}, false, dtype); });
  }
  for (const auto& [name, reduction] : std::initializer_list<std::pair<const char*, Reducer>>{
           {"sum", reduce_sum},
           {"mean", reduce_mean},
           {"prod", reduce_product},
           {"nansum", sum_of_numbers},
           {"nanmean", mean_of_numbers},
       }) {
    const Reducer reduce = reduction;
    lower(fmt::format("aten::{}(Tensor self, int[1]? dim=None, bool keepdim=False, ScalarType? dtype=None) -> Tensor",
                      name),
          [reduce](Tensor x, const Dims& dims, bool keepdim, optional<DType> dtype) {
            return total(reduce, x, dims, keepdim, dtype);
          });
  }
  lower("aten::sum_to_size(Tensor self, int[] size) -> Tensor", sum_to_size);
  lower("aten::count_nonzero(Tensor self, int[1]? dim=None) -> Tensor",
        [](Tensor x, const Dims& dims) { return total(reduce_sum, cast(x, kBool), dims, false, {}); });
  lower("aten::logsumexp|special_logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor",
        [](Tensor x, const Ints& dims, bool keepdim) { return log_sum_exp(x, axes_meant(x, dims), keepdim); });

  // For these two an empty list means no axis, and uint8 still stands for bool.
  for (const auto& row : {std::pair("any|_is_any_true", &reduce_any), std::pair("all|_is_all_true", &reduce_all)}) {
    lower(fmt::format("aten::{}(Tensor self, int[1]? dim=None, bool keepdim=False) -> Tensor", row.first),
          [reduce = row.second](Tensor x, const Dims& dims, bool keepdim) {
            return cast(reduce(x, dims.value_or(axes_of(x)), keepdim), x.dtype() == kUInt8 ? kUInt8 : kBool);
          });
  }
}

void lower_extremes(Registry& lower, std::string_view name, Extreme which) {
  lower(fmt::format("aten::{}(Tensor self) -> Tensor", name), [=](Tensor x) { return extreme(which, x, axes_of(x)); });
  lower(fmt::format("aten::{}.dim(Tensor self, int dim, bool keepdim=False) -> (Tensor, Tensor)", name),
        [=](Tensor x, int64_t dim, bool keepdim) {
          const Tensor values = extreme(which, x, {dim}, keepdim);
          return std::pair(values, arg_extreme(which, x, dim, keepdim));
        });
  lower(fmt::format("aten::a{}(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor", name),
        [=](Tensor x, const Ints& dims, bool keepdim) { return extreme(which, x, axes_meant(x, dims), keepdim); });
  lower(fmt::format("aten::arg{}(Tensor self, int? dim=None, bool keepdim=False) -> Tensor", name),
        [=](Tensor x, optional<int64_t> dim, bool keepdim) {
          if (dim) return arg_extreme(which, x, *dim, keepdim);
          return reshape(arg_extreme(which, flatten(x), 0), Shape(keepdim ? x.rank() : 0, 1));
        });
}

void lower_moments(Registry& lower, std::string_view name, bool takes_root, bool gives_mean) {
  const auto moments = [=](Tensor x, const Dims& dims, optional<Tensor> correction, bool keepdim) {
    const Ints axes = axes_meant(x, dims);
    const Tensor wide = variance(widened(x), axes, correction.value_or(1), keepdim);
    const Tensor spread = cast(takes_root ? sqrt(wide) : wide, component_of(x.dtype()));
    return gives_mean ? to_value(std::pair(spread, total(reduce_mean, x, axes, keepdim, {}))) : to_value(spread);
  };
  const auto schema = [&](const char* parameters) {
    return fmt::format("aten::{}(Tensor self, {}) -> {}", name, parameters, gives_mean ? "(Tensor, Tensor)" : "Tensor");
  };
  const auto by_bias = [=](Tensor x, const Dims& dims, bool unbiased, bool keepdim) {
    return moments(x, dims, unbiased ? 1 : 0, keepdim);
  };
  lower(schema("bool unbiased=True"), [=](Tensor x, bool unbiased) { return by_bias(x, {}, unbiased, false); });
  lower(schema("int[1]? dim, bool unbiased=True, bool keepdim=False"), by_bias);
  lower(schema("int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False"), moments);
}

void lower_softmax(Registry& lower) {
  for (const auto& row : {std::pair("softmax", &softmax), std::pair("log_softmax", &log_softmax)}) {
    lower(fmt::format("aten::{0}|special_{0}(Tensor self, int dim, ScalarType? dtype=None) -> Tensor", row.first),
          [row](Tensor x, int64_t dim, optional<DType> dtype) { return row.second(cast(x, dtype), dim); });
    lower(fmt::format("aten::_{}(Tensor self, int dim, bool half_to_float) -> Tensor", row.first),
          [row](Tensor x, int64_t dim, bool widens) { return row.second(widens ? widened(x) : x, dim); });
  }
  lower("aten::_safe_softmax(Tensor self, int dim, ScalarType? dtype=None) -> Tensor",
        [](Tensor x, int64_t dim, optional<DType> dtype) { return safe_softmax(cast(x, dtype), dim); });
}

// In `prims` an empty list means no axis, and the dtype stays.
void lower_primitive_reductions(Registry& lower) {
  for (const auto& row : std::initializer_list<std::pair<const char*, Reducer>>{
           {"sum", reduce_sum},
           {"prod", reduce_product},
           {"amax", [](Tensor x, const Ints& axes, bool keep) { return extreme(kLargest, x, axes, keep); }},
           {"amin", [](Tensor x, const Ints& axes, bool keep) { return extreme(kSmallest, x, axes, keep); }},
       }) {
    lower(fmt::format("prims::{}(Tensor inp, int[]? dims, *, ScalarType? output_dtype=None) -> Tensor", row.first),
          [row](Tensor x, const Dims& dims, optional<DType> dtype) {
            return cast(row.second(x, dims.value_or(axes_of(x)), false), dtype);
          });
  }
  lower("prims::var(Tensor inp, int[]? dims, float? correction=1, *, ScalarType? output_dtype=None) -> Tensor",
        [](Tensor x, const Dims& dims, optional<Tensor> correction, optional<DType> dtype) {
          return cast(variance(x, axes_meant(x, dims), correction.value_or(1)), dtype);
        });
}

}  // namespace

void lower_reductions(Registry& lower) {
  lower_totals(lower);
  lower_extremes(lower, "max", kLargest);
  lower_extremes(lower, "min", kSmallest);
  lower("aten::aminmax|_aminmax(Tensor self, int[1]? dim=None, bool keepdim=False) -> (Tensor, Tensor)",
        [](Tensor x, const Dims& dims, bool keepdim) {
          const Tensor smallest = extreme(kSmallest, x, axes_meant(x, dims), keepdim);
          return std::pair(smallest, extreme(kLargest, x, axes_meant(x, dims), keepdim));
        });
  lower_moments(lower, "var", /*takes_root=*/false, /*gives_mean=*/false);
  lower_moments(lower, "std", /*takes_root=*/true, /*gives_mean=*/false);
  lower_moments(lower, "var_mean", /*takes_root=*/false, /*gives_mean=*/true);
  lower_moments(lower, "std_mean", /*takes_root=*/true, /*gives_mean=*/true);
  lower_softmax(lower);
  lower_primitive_reductions(lower);
}

}  // namespace torchport
