// Operators whose point is whether their result shares memory with their argument.
#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

// TorchScript's MemoryFormat.
constexpr int64_t kContiguousFormat = 0;
constexpr int64_t kPreserveFormat = 1;

Layout layout_in(int64_t format, const View& like) {
  if (format == kContiguousFormat || (format == kPreserveFormat && like.layout.is_contiguous())) return {};
  if (format == kPreserveFormat) return Layout::unknown();
  const Shape& shape = like.type.shape;
  require(shape.size() >= 4, "{} has no channels to put last", like.type);
  const Shape moved = *Layout().strides_for(joined(joined({shape[0]}, part_of(shape, 2)), {shape[1]}));
  return Layout::of(shape, joined({moved[0], 1}, part_of(moved, 1, -1)));
}

// Whether `self` is already laid out as `format` asks, if that is known.
optional<bool> has_format(const View& self, int64_t format) {
  if (format == kPreserveFormat) return true;
  if (self.layout.kind == Layout::Kind::kUnknown) return std::nullopt;
  const Layout wanted = layout_in(format, self);
  if (wanted.kind == self.layout.kind && wanted.strides == self.layout.strides) return true;
  return is_static(self.type.shape) ? optional(false) : std::nullopt;
}

View* convert(View* self, optional<DType> dtype, bool copy, optional<int64_t> format) {
  const Layout layout = layout_in(format.value_or(kPreserveFormat), *self);
  const optional<bool> fits = has_format(*self, format.value_or(kPreserveFormat));
  if (copy || dtype.value_or(self->type.dtype) != self->type.dtype || fits == false)
    return make_view(cast(self->read(), dtype), layout);
  return fits.has_value() ? self : make_possible_alias(*self, self->read(), layout);
}

Shape strides_of(View* self) {
  const optional<Shape> strides = self->layout.strides_for(self->type.shape);
  require(strides.has_value(), "the strides of this tensor are not known");
  return *strides;
}

}  // namespace

void lower_memory(Registry& lower) {
  constexpr std::string_view kHow = "bool non_blocking=False, bool copy=False, MemoryFormat? memory_format=None";
  constexpr std::string_view kWhere =
      "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None";
  lower(fmt::format("aten::to.dtype(Tensor self, ScalarType dtype, {}) -> Tensor", kHow), convert);
  lower(fmt::format("aten::to.device(Tensor self, Device? device, ScalarType? dtype=None, {}) -> Tensor", kHow),
        convert);
  lower(fmt::format("aten::to.dtype_layout(Tensor self, *, {}, {}) -> Tensor", kWhere, kHow), convert);
  lower(fmt::format("aten::to.other(Tensor self, Tensor other, {}) -> Tensor", kHow),
        [](View* self, View* other, bool copy, optional<int64_t> format) {
          return convert(self, other->type.dtype, copy, format);
        });
  lower(fmt::format(
            "aten::_to_copy(Tensor self, *, {}, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor",
            kWhere),
        [](View* self, optional<DType> dtype, optional<int64_t> format) { return convert(self, dtype, true, format); });
  lower("aten::type_as(Tensor self, Tensor other) -> Tensor",
        [](View* self, View* other) { return convert(self, other->type.dtype, false, {}); });
  lower("aten::clone|prims::clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor",
        [](View* self, optional<int64_t> format) { return convert(self, {}, true, format); });
  lower("aten::contiguous(Tensor self, *, MemoryFormat memory_format=0) -> Tensor",
        [](View* self, int64_t format) { return convert(self, {}, false, format); });

  for (const char* name :
       {"aten::detach", "aten::alias", "aten::lift", "aten::lift_fresh", "aten::cpu", "aten::cuda", "prim::data"})
    lower(fmt::format("{}(Tensor(a) self) -> Tensor(a)", name), [](Tensor self) { return self; });
  lower("aten::requires_grad_(Tensor self, bool requires_grad=True) -> Tensor", [](View* self) { return self; });
  lower("aten::pin_memory(Tensor self, Device? device=None) -> Tensor", [](Tensor self) { return self; });
  lower("aten::copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor",
        [](View* self, Tensor src) { return broadcast_to(cast(src, self->type.dtype), self->type.shape); });

  // Programs ask in order to call `contiguous()`, so where the answer is not certain, "no" serves.
  lower("aten::is_contiguous(Tensor self, MemoryFormat memory_format=0) -> bool",
        [](View* self, int64_t format) { return has_format(*self, format).value_or(false); });
  lower("aten::stride(Tensor self) -> int[]", strides_of);
  for (const char* name : {"stride", "sym_stride"}) {
    lower(fmt::format("aten::{}.int(Tensor self, int dim) -> int", name),
          [](View* self, int64_t dim) { return strides_of(self)[wrap_axis(dim, self->type.rank())]; });
  }
}

}  // namespace torchport
