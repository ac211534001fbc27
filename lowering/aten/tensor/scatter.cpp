// Operators that read or write along one axis: with an index for each element, or with one for each whole slice.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"

namespace torchport {
namespace {

using enum Combine;
using Text = std::string_view;

// These operators all take a tensor of rank 0 as a vector.
Tensor with_axis(Tensor x) { return x.rank() == 0 ? flatten(x) : x; }

Tensor gather(Tensor self, int64_t dim, Tensor index) {
  return reshape(gather_elements(with_axis(self), dim, with_axis(index)), index.shape());
}

Tensor take_along_dim(Tensor self, Tensor indices, optional<int64_t> dim) {
  if (!dim) return take(flatten(self), 0, flatten(indices));
  if (self.rank() == 0) return self;
  const Shape others = broadcast(with_size(self.shape(), *dim, 1), with_size(indices.shape(), *dim, 1));
  self = broadcast_to(self, with_size(others, *dim, self.size(*dim)));
  return gather_elements(self, *dim, broadcast_to(indices, with_size(others, *dim, indices.size(*dim))));
}

Tensor index_select(Tensor self, int64_t dim, Tensor index) {
  const Tensor picked = take(with_axis(self), dim, flatten(index));
  return self.rank() == 0 ? reshape(picked, {}) : picked;
}

// The source may be larger than the index, or a lone value.
Tensor scatter(Tensor self, int64_t dim, Tensor index, Tensor source, Combine combine) {
  if (index.numel() == 0) return self;
  index = with_axis(index);
  for (const int64_t axis : axes_of(source)) source = slice(source, axis, 0, index.size(axis));
  return reshape(scatter_elements(with_axis(self), dim, index, source, combine), self.shape());
}

Tensor scatter_slices(Tensor self, int64_t dim, Tensor index, Tensor source, Combine combine) {
  return reshape(put(with_axis(self), dim, flatten(index), source, combine), self.shape());
}

Combine combination_named(Text name) {
  if (name == "sum" || name == "add" || name == "mean") return kAdd;
  if (name == "prod" || name == "multiply") return kMultiply;
  if (name == "amax" || name == "max") return kMax;
  require(name == "amin" || name == "min", "the reduction `{}` is unknown", printable(name));
  return kMin;
}

Tensor neutral_element(Combine combine, DType dtype) {
  if (combine == kAdd || combine == kMultiply) return combine == kAdd ? 0 : 1;
  return combine == kMax ? least(dtype) : greatest(dtype);
}

template <auto kScatter>
Tensor reduce_into(Tensor self, int64_t dim, Tensor index, Tensor source, Text reduce, bool include_self) {
  const Combine combine = combination_named(reduce);
  const Tensor start =
      include_self ? self : kScatter(self, dim, index, neutral_element(combine, self.dtype()), kReplace);
  const Tensor result = kScatter(start, dim, index, source, combine);
  if (reduce != "mean") return result;
  const Tensor count = maximum(kScatter(full(self.shape(), include_self, kInt64), dim, index, 1, kAdd), 1);
  return cast(is_integer_or_bool(self.dtype()) ? floor_div(result, count) : result / count, self.dtype());
}

}  // namespace

void lower_scatter(Registry& lower) {
  lower("aten::gather(Tensor self, int dim, Tensor index, *, bool sparse_grad=False) -> Tensor",
        [](Tensor self, int64_t dim, Tensor index, bool /*sparse_grad*/) { return gather(self, dim, index); });
  lower("aten::take_along_dim(Tensor self, Tensor indices, int? dim=None) -> Tensor", take_along_dim);
  lower("aten::index_select(Tensor self, int dim, Tensor index) -> Tensor", index_select);

  const auto schema = [](Text name, Text rest) {
    return fmt::format("aten::{}(Tensor self, int dim, Tensor index, {}) -> Tensor", name, rest);
  };
  for (const char* source : {"Tensor src, *, str? reduce=None", "Scalar value, *, str? reduce=None"}) {
    lower(schema("scatter", source), [](Tensor self, int64_t dim, Tensor index, Tensor src, optional<Text> reduce) {
      return scatter(self, dim, index, src, reduce ? combination_named(*reduce) : kReplace);
    });
  }
  lower(schema("scatter_add", "Tensor src"),
        [](Tensor self, int64_t dim, Tensor index, Tensor src) { return scatter(self, dim, index, src, kAdd); });
  lower(schema("scatter_reduce", "Tensor src, str reduce, *, bool include_self=True"), reduce_into<scatter>);

  const auto replace = [](Tensor self, int64_t dim, Tensor index, Tensor source) {
    return scatter_slices(self, dim, index, source, kReplace);
  };
  lower(schema("index_copy", "Tensor source"), replace);
  lower(schema("index_fill", "Scalar value"), replace);
  lower(schema("index_add", "Tensor source, *, Scalar alpha=1"),
        [](Tensor self, int64_t dim, Tensor index, Tensor source, Tensor alpha) {
          return scatter_slices(self, dim, index, source * cast(alpha, source.dtype()), kAdd);
        });
  lower(schema("index_reduce", "Tensor source, str reduce, *, bool include_self=True"), reduce_into<scatter_slices>);
}

}  // namespace torchport
