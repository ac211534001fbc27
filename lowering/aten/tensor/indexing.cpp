// NumPy's advanced indexing, `x[i, :, mask]`, and the other operators that pick elements by masks or flat positions.
#include "lowering/ir/build/indexing.h"

#include <algorithm>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/sorting.h"

namespace torchport {
namespace {

using Indices = std::vector<optional<Tensor>>;

bool is_mask(Tensor index) { return index.dtype() == kBool || index.dtype() == kUInt8; }

// Any indexing is one `take`, once the indexed axes have been brought together and merged. If they were apart, they
// go to the front, which is also where NumPy puts their result.
struct Selection {
  Selection(Tensor x, const Indices& indices) {
    Ints indexed;
    int64_t next = 0;
    for (const optional<Tensor>& index : indices) {
      const int64_t end = next + (index && is_mask(*index) ? index->rank() : 1);
      require(next < end && end <= x.rank(), "these indices do not fit {}", x.type());
      if (index) add(*index, part_of(x.shape(), next, end));
      for (; next < end; ++next)
        if (index) indexed.push_back(next);
    }
    require(!indexed.empty(), "there is no index");
    const bool are_adjacent = indexed.back() - indexed.front() + 1 == std::ssize(indexed);
    axis = are_adjacent ? indexed.front() : 0;
    order = axes_except(x.rank(), indexed);
    order.insert(order.begin() + axis, indexed.begin(), indexed.end());
    arranged = permute(x, order);
    table = flatten(arranged, axis, axis + std::ssize(indexed) - 1);
  }

  Tensor positions() const {
    if (parts.size() == 1) return parts[0].first;
    // Looking an index up counts it from the front, and fails if it is out of range.
    Tensor sum = 0;
    Size stride = 1;
    for (auto part = parts.rbegin(); part != parts.rend(); ++part) {
      sum = sum + take(iota(part->second) * stride, 0, part->first);
      stride *= part->second;
    }
    return sum;
  }

  void add(Tensor index, const Shape& sizes) {
    if (is_mask(index)) unify(index.shape(), sizes);
    parts.emplace_back(is_mask(index) ? true_positions(index) : index, product(sizes));
  }

  std::vector<std::pair<Tensor, Size>> parts;  // Each index, and the size that it picks from.
  Ints order;
  Tensor arranged;
  Tensor table;
  int64_t axis = 0;  // Of the table.
};

Tensor index(Tensor self, const Indices& indices) {
  const Selection selection(self, indices);
  return take(selection.table, selection.axis, selection.positions());
}

Tensor index_put(Tensor self, const Indices& indices, Tensor values, bool accumulate) {
  values = cast(values, self.dtype());
  while (values.rank() > 0 && values.size(0) == 1) values = squeeze(values, 0);

  // One mask that sets the same values everywhere needs no positions.
  const auto first = std::ranges::find_if(indices, &optional<Tensor>::has_value);
  if (std::ranges::count_if(indices, &optional<Tensor>::has_value) == 1 && is_mask(**first)) {
    const int64_t trailing = self.rank() - (first - indices.begin()) - (*first)->rank();
    if (values.rank() <= trailing) {
      const Tensor mask = reshape(**first, joined((*first)->shape(), Shape(trailing, 1)));
      return relabel(where(mask, accumulate ? self + values : values, self), self.shape());
    }
  }
  const Selection to(self, indices);
  const Tensor table = put(to.table, to.axis, to.positions(), values, accumulate ? Combine::kAdd : Combine::kReplace);
  return permute(reshape(table, to.arranged.shape()), inverse_order(to.order));
}

// The unsafe operators may be given any index where their mask is false.
Indices clamped(Tensor self, Indices indices) {
  for (int64_t axis = 0; axis < std::ssize(indices); ++axis)
    if (optional<Tensor>& index = indices[axis]) index = clamp(*index, -self.size(axis), self.size(axis) - 1);
  return indices;
}

Tensor masked_index(Tensor self, Tensor mask, const Indices& indices, Tensor fill) {
  const Tensor picked = index(self, clamped(self, indices));
  return masked_fill(picked, !mask, fill);
}

void lower_advanced(Registry& lower) {
  lower("aten::index|_unsafe_index(Tensor self, Tensor?[] indices) -> Tensor", index);
  lower(
      "aten::index_put|_unsafe_index_put(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False) -> "
      "Tensor",
      index_put);
  lower(
      "aten::_index_put_impl(Tensor self, Tensor?[] indices, Tensor values, bool accumulate=False, bool unsafe=False) "
      "-> Tensor",
      [](Tensor self, const Indices& indices, Tensor values, bool accumulate, bool /*unsafe*/) {
        return index_put(self, indices, values, accumulate);
      });
  lower("aten::_unsafe_masked_index(Tensor self, Tensor mask, Tensor?[] indices, Scalar fill) -> Tensor", masked_index);
  lower(
      "aten::_unsafe_masked_index_put_accumulate(Tensor self, Tensor mask, Tensor?[] indices, Tensor values) -> Tensor",
      [](Tensor self, Tensor mask, const Indices& indices, Tensor values) {
        return self.numel() == 0 ? self : index_put(self, clamped(self, indices), masked_fill(values, !mask, 0), true);
      });

  lower("aten::take(Tensor self, Tensor index) -> Tensor",
        [](Tensor self, Tensor index) { return take(flatten(self), 0, index); });
  lower("aten::put(Tensor self, Tensor index, Tensor source, bool accumulate=False) -> Tensor",
        [](Tensor self, Tensor index, Tensor source, bool accumulate) {
          const Tensor values = reshape(source, index.shape());
          return reshape(put(flatten(self), 0, index, values, accumulate ? Combine::kAdd : Combine::kReplace),
                         self.shape());
        });
}

Tensor masked_scatter(Tensor self, Tensor mask, Tensor source) {
  const Tensors both = broadcast_all({self, mask});
  // Each true element takes the value that its count among them points to, and each other the one added in front.
  const Tensor is_set = flatten(cast(both[1], kBool));
  const Tensor values = take(pad_axis(flatten(source), 0, 1, 0), 0, where(is_set, cumsum(cast(is_set, kInt64), 0), 0));
  return where(both[1], reshape(cast(values, self.dtype()), both[0].shape()), both[0]);
}

Tensors nonzero_rows(Tensor x) {
  const Tensor places = nonzero(x.rank() == 0 ? flatten(x) : x);
  Tensors rows;
  for (int64_t axis = 0; axis < places.size(0).constant(); ++axis) rows.push_back(select(places, 0, axis));
  return rows;
}

void lower_masks(Registry& lower) {
  lower("aten::masked_fill(Tensor self, Tensor mask, Scalar value) -> Tensor", masked_fill);
  lower("aten::masked_scatter(Tensor self, Tensor mask, Tensor source) -> Tensor", masked_scatter);
  lower("aten::masked_select(Tensor self, Tensor mask) -> Tensor", [](Tensor self, Tensor mask) {
    const Tensors both = broadcast_all({self, mask});
    const Tensor positions = true_positions(both[1]);
    return take(flatten(both[0]), 0, positions);
  });
  lower("aten::nonzero|argwhere(Tensor self) -> Tensor", [](Tensor self) { return transpose(nonzero(self)); });
  lower("aten::nonzero_numpy(Tensor self) -> Tensor[]", nonzero_rows);
  lower("aten::where(Tensor condition) -> Tensor[]", nonzero_rows);
  lower("aten::nonzero_static(Tensor self, *, int size, int fill_value=-1) -> Tensor",
        [](Tensor self, const Size& size, Tensor fill) {
          if (self.rank() == 0) return zeros({size, 0}, kInt64);
          const Tensor places = first_nonzero(self, min(size, self.numel()));
          const Tensor count = reduce_sum(cast(cast(flatten(self), kBool), kInt64), {0});
          return transpose(where(iota(size) < count, pad_axis(places, 1, 0, size - places.size(1)), fill));
        });
}

}  // namespace

void lower_indexing(Registry& lower) {
  lower_advanced(lower);
  lower_masks(lower);
}

}  // namespace torchport
