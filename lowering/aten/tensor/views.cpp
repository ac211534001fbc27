// Operators whose result is another way of looking at their argument's memory.
#include <algorithm>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/indexing.h"

namespace torchport {
namespace {

// A size that might be 1 cannot decide the rank, so it is taken not to be.
Tensor squeezed(Tensor x, const Ints& axes) {
  Shape kept;
  for (const int64_t axis : axes_of(x)) {
    const bool is_named = std::ranges::count(axes, axis) > 0;
    if (is_named && certainly(equal(x.size(axis), 1))) continue;
    if (is_named) assume(!equal(x.size(axis), 1));
    kept.push_back(x.size(axis));
  }
  return reshape(x, kept);
}

Tensor expand(Tensor x, Shape sizes) {
  const int64_t added = std::ssize(sizes) - x.rank();
  require(added >= 0, "cannot expand {} to {}", x.type(), sizes);
  for (const int64_t axis : axes_of(x))
    if (sizes[added + axis] == -1) sizes[added + axis] = x.size(axis);
  return broadcast_to(x, sizes);
}

void lower_reshaping(Registry& lower) {
  lower("aten::view|_unsafe_view(Tensor(a) self, int[] size) -> Tensor(a)", reshape);
  lower("aten::reshape(Tensor(a) self, int[] shape) -> Tensor(a?)", reshape);
  lower("aten::_reshape_alias(Tensor(a) self, int[] size, int[] stride) -> Tensor(a)",
        [](Tensor self, const Shape& size, const Shape& /*stride*/) { return reshape(self, size); });
  const auto reshape_as = [](Tensor self, View* other) { return reshape(self, other->type.shape); };
  lower("aten::view_as(Tensor(a) self, Tensor other) -> Tensor(a)", reshape_as);
  lower("aten::reshape_as(Tensor(a) self, Tensor other) -> Tensor(a?)", reshape_as);
  lower("aten::flatten|ravel(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a?)", flatten);
  lower("aten::unflatten(Tensor(a) self, int dim, int[] sizes) -> Tensor(a)", unflatten);

  lower("aten::unsqueeze(Tensor(a) self, int dim) -> Tensor(a)", unsqueeze);
  lower("aten::squeeze(Tensor(a) self) -> Tensor(a)", [](Tensor self) { return squeezed(self, axes_of(self)); });
  lower("aten::squeeze.dims(Tensor(a) self, int[1] dim) -> Tensor(a)",
        [](Tensor self, const Ints& dims) { return squeezed(self, sorted_axes(self, dims)); });

  lower("aten::expand(Tensor(a) self, int[] size, *, bool implicit=False) -> Tensor(a)",
        [](Tensor self, const Shape& size, bool /*implicit*/) { return expand(self, size); });
  lower("aten::broadcast_to(Tensor(a) self, int[] size) -> Tensor(a)", expand);
  lower("aten::expand_as(Tensor(a) self, Tensor other) -> Tensor(a)",
        [](Tensor self, View* other) { return expand(self, other->type.shape); });
}

Tensor reversed_axes(Tensor x) {
  Ints order = axes_of(x);
  std::ranges::reverse(order);
  return permute(x, order);
}

// The other axes keep their order.
Tensor move_axes(Tensor x, const Ints& from, const Ints& to) {
  require(from.size() == to.size() && sorted_axes(x, from).size() == sorted_axes(x, to).size(),
          "each axis that moves needs one place to go");
  if (x.rank() == 0) return x;
  Ints order(x.rank());
  for (size_t i = 0; i < from.size(); ++i) order[x.axis(to[i])] = from[i];
  const Ints staying = axes_except(x.rank(), from);
  const Ints free = axes_except(x.rank(), to);
  for (size_t i = 0; i < free.size(); ++i) order[free[i]] = staying[i];
  return permute(x, order);
}

void lower_transposing(Registry& lower) {
  lower("aten::permute(Tensor(a) self, int[] dims) -> Tensor(a)", permute);
  lower("aten::transpose|swapdims(Tensor(a) self, int dim0, int dim1) -> Tensor(a)", transpose);
  lower("aten::swapaxes(Tensor(a) self, int axis0, int axis1) -> Tensor(a)", transpose);
  lower("aten::movedim|moveaxis(Tensor(a) self, int[1] source, int[1] destination) -> Tensor(a)", move_axes);
  lower("aten::t|numpy_T(Tensor(a) self) -> Tensor(a)", reversed_axes);
  lower("aten::matrix_H(Tensor(a) self) -> Tensor(a)", [](Tensor self) { return conj(reversed_axes(self)); });
  lower("aten::mT(Tensor(a) self) -> Tensor(a)", [](Tensor self) { return self.rank() == 0 ? self : transpose(self); });
  lower("aten::mH|adjoint(Tensor(a) self) -> Tensor(a)",
        [](Tensor self) { return conj(self.rank() == 0 ? self : transpose(self)); });
}

Tensor sliced(Tensor x, int64_t dim, const optional<Size>& start, const optional<Size>& end, int64_t step) {
  const SliceBounds bounds(x.size(dim), start, end, step);
  return slice(x, dim, bounds.start, bounds.length, step);
}

Tensor narrow(Tensor x, int64_t dim, const Size& start, const Size& length) {
  const Size first = choose(start < 0, start + x.size(dim), start);
  assume(first + length <= x.size(dim));  // A runtime's slice would quietly give less.
  return slice(x, dim, first, length);
}

Tensor diagonal(Tensor x, const Size& offset, int64_t row_axis, int64_t column_axis) {
  x = move_axes(x, {row_axis, column_axis}, {-2, -1});
  const Size row = max(-offset, 0);
  const Size column = max(offset, 0);
  const Size width = x.size(-1);
  const Size length = max(min(x.size(-2) - row, width - column), 0);
  if (width.is_constant()) return slice(flatten(x, -2), -1, row * width + column, length, width.constant() + 1);
  const Tensor positions = iota(length) * (width + 1) + (row * width + column);
  return take(flatten(x, -2), -1, positions);
}

Tensor unfold(Tensor x, int64_t dim, const Size& size, const Size& step) {
  if (x.rank() == 0) return slice(unsqueeze(x, 0), 0, 0, size);
  require(possibly((step > 0) & (size <= x.size(dim))), "windows of {} do not fit axis {} of {}", size, dim, x.type());
  const Size count = (x.size(dim) - size) / step + 1;
  const Tensor windows = size == step ? unflatten(slice(x, dim, 0, count * size), dim, {count, size})
                                      : take(x, dim, window_positions(count, size, step));
  return move_axis(windows, x.axis(dim) + 1, -1);
}

// `self`, with `source` in place of the part that `part_of` views.
Tensor with_part(Tensor self, Tensor source, const std::function<Tensor(Tensor)>& part_of) {
  const View* whole = make_view(self);
  const View* part = view_through(*whole, part_of);
  if (product(part->type.shape) != 0) part->write(broadcast_to(cast(source, self.dtype()), part->type.shape));
  return whole->read();
}

void lower_parts(Registry& lower) {
  constexpr std::string_view kSlice = "int dim=0, int? start=None, int? end=None, int step=1";
  constexpr std::string_view kDiagonal = "int offset=0, int dim1=0, int dim2=1";
  lower(fmt::format("aten::slice.Tensor(Tensor(a) self, {}) -> Tensor(a)", kSlice), sliced);
  lower("aten::select.int(Tensor(a) self, int dim, int index) -> Tensor(a)",
        static_cast<Tensor (*)(Tensor, int64_t, const Size&)>(select));
  lower("aten::narrow(Tensor(a) self, int dim, int start, int length) -> Tensor(a)", narrow);
  lower("aten::narrow.Tensor(Tensor(a) self, int dim, Tensor start, int length) -> Tensor(a)",
        [](Tensor self, int64_t dim, Tensor start, const Size& length) {
          return narrow(self, dim, as_size(start), length);
        });
  lower(fmt::format("aten::diagonal(Tensor(a) self, {}) -> Tensor(a)", kDiagonal), diagonal);
  lower("aten::linalg_diagonal(Tensor(a) A, *, int offset=0, int dim1=-2, int dim2=-1) -> Tensor(a)", diagonal);
  lower("aten::unfold(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)", unfold);

  lower(fmt::format("aten::slice_scatter(Tensor self, Tensor src, {}) -> Tensor", kSlice),
        [](Tensor self, Tensor src, int64_t dim, const optional<Size>& start, const optional<Size>& end, int64_t step) {
          return with_part(self, src, [&](Tensor x) { return sliced(x, dim, start, end, step); });
        });
  lower("aten::select_scatter(Tensor self, Tensor src, int dim, int index) -> Tensor",
        [](Tensor self, Tensor src, int64_t dim, const Size& index) {
          return with_part(self, src, [&](Tensor x) { return select(x, dim, index); });
        });
  lower(fmt::format("aten::diagonal_scatter(Tensor self, Tensor src, {}) -> Tensor", kDiagonal),
        [](Tensor self, Tensor src, const Size& offset, int64_t dim1, int64_t dim2) {
          return with_part(self, src, [&](Tensor x) { return diagonal(x, offset, dim1, dim2); });
        });
}

Tensor diag_embed(Tensor x, const Size& offset, int64_t row_axis, int64_t column_axis) {
  const Size side = x.size(-1) + max(offset, -offset);
  const Tensor on_diagonal = diagonal_offsets(side, side) == offset;
  const Tensor row = unsqueeze(pad_axis(x, -1, max(offset, 0), max(-offset, 0)), -2);
  return move_axes(where(on_diagonal, row, cast(0, x.dtype())), {-2, -1}, {row_axis, column_axis});
}

void lower_diagonals(Registry& lower) {
  lower("aten::diag_embed(Tensor self, int offset=0, int dim1=-2, int dim2=-1) -> Tensor", diag_embed);
  lower("aten::diagflat(Tensor self, int offset=0) -> Tensor",
        [](Tensor self, const Size& offset) { return diag_embed(flatten(self), offset, 0, 1); });
  lower("aten::diag(Tensor self, int diagonal=0) -> Tensor", [](Tensor self, const Size& offset) {
    return self.rank() == 1 ? diag_embed(self, offset, 0, 1) : diagonal(self, offset, 0, 1);
  });
  lower("aten::trace(Tensor self) -> Tensor", [](Tensor self) {
    const Tensor items = diagonal(self, 0, 0, 1);
    return reduce_sum(is_integer_or_bool(self.dtype()) ? cast(items, kInt64) : items, {0});
  });
  lower("aten::fill_diagonal(Tensor self, Scalar fill_value, bool wrap=False) -> Tensor",
        [](Tensor self, Tensor value, bool wrap) {
          require(self.rank() >= 2, "{} has no diagonal", self.type());
          Tensor row = along_axis(iota(self.size(0)), 0, self.rank());
          if (wrap) row = row % (self.size(1) + 1);
          Tensor on_diagonal = true;
          for (int64_t axis = 1; axis < self.rank(); ++axis)
            on_diagonal = on_diagonal & (row == along_axis(iota(self.size(axis)), axis, self.rank()));
          return masked_fill(self, on_diagonal, value);
        });
}

// `as_strided` ignores what a view shows, and speaks of the whole memory behind it.
View* as_strided(View* self, const Shape& sizes, const Shape& strides, const optional<Size>& offset) {
  require(self->whole().layout.is_contiguous(), "the strides of this tensor are not known");
  const Size first = offset ? *offset : self->storage_offset();
  const Layout layout = Layout::of(sizes, strides);
  View* view = view_through(self->whole(), [&](Tensor memory) {
    if (layout.is_contiguous()) return reshape(slice(flatten(memory), 0, first, product(sizes)), sizes);
    Tensor positions = first;
    for (size_t axis = 0; axis < sizes.size(); ++axis) {
      positions = unsqueeze(positions, -1);
      positions = positions + iota(sizes[axis]) * strides[axis];
    }
    return take(flatten(memory), 0, positions);
  });
  view->layout = layout;
  return view;
}

Tensor as_strided_scatter(View* self, Tensor source, const Shape& sizes, const Shape& strides,
                          const optional<Size>& offset) {
  View* memory = make_view(self->whole().read(), self->whole().layout);
  as_strided(memory, sizes, strides, offset ? *offset : self->storage_offset())->write(cast(source, self->type.dtype));
  View changed = *self;
  changed.storage = memory->storage;
  return changed.read();
}

// The memory keeps its order, and what is new in it is unspecified.
Tensor resize(View* self, const Shape& sizes) {
  require(self->layout.is_contiguous(), "cannot resize a tensor that is not contiguous");
  return reshape(pad_axis(flatten(self->read()), 0, 0, product(sizes) - product(self->type.shape)), sizes);
}

void lower_raw_memory(Registry& lower) {
  lower("aten::resize(Tensor(a) self, int[] size, *, **options) -> Tensor(a)", resize);
  lower("aten::resize_as(Tensor(a) self, Tensor the_template, *, **options) -> Tensor(a)",
        [](View* self, View* like) { return resize(self, like->type.shape); });
  constexpr std::string_view kPlaces = "int[] size, int[] stride, int? storage_offset=None";
  lower(fmt::format("aten::as_strided(Tensor self, {}) -> Tensor", kPlaces), as_strided);
  lower(fmt::format("prims::as_strided(Tensor a, {}) -> Tensor", kPlaces), as_strided);
  lower(
      fmt::format("aten::as_strided_scatter|prims::as_strided_scatter(Tensor self, Tensor src, {}) -> Tensor", kPlaces),
      as_strided_scatter);
  lower("aten::storage_offset|sym_storage_offset(Tensor self) -> int",
        [](View* self) { return self->storage_offset(); });
  lower("aten::view.dtype(Tensor self, ScalarType dtype) -> Tensor", [](View* self, DType dtype) {
    const DType own = self->type.dtype;
    if (dtype == own) return self;
    require(is_integer_or_bool(own) && is_integer(dtype) && element_size(own) == element_size(dtype),
            "the bits of {} cannot be read as {}", own, dtype);
    return make_possible_alias(*self, cast(self->read(), dtype), self->layout);
  });
}

}  // namespace

void lower_views(Registry& lower) {
  lower_reshaping(lower);
  lower_transposing(lower);
  lower_parts(lower);
  lower_diagonals(lower);
  lower_raw_memory(lower);
}

}  // namespace torchport
