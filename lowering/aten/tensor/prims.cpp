// The `prims::` operators that make, copy and rearrange tensors. Fully decomposed programs use them in place of aten's.
#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

void lower_making(Registry& lower) {
  const auto schema = [](std::string_view start) {
    return fmt::format("prims::{}, *, ScalarType dtype, Device device, bool requires_grad) -> Tensor", start);
  };
  lower(schema("full(int[] shape, Scalar fill_value"), full);
  lower(schema("full_like(Tensor a, Scalar fill_value"),
        [](View* a, Tensor value, DType dtype) { return full(a->type.shape, value, dtype); });
  lower(schema("empty(int[] shape"), zeros);
  lower(schema("empty_strided(int[] shape, int[] strides"), [](const Shape& shape, const Shape& strides, DType dtype) {
    return make_view(zeros(shape, dtype), Layout::of(shape, strides));
  });
  lower(schema("empty_permuted(int[] shape, int[] physical_layout"),
        [](const Shape& shape, const Shape& /*order*/, DType dtype) {
          return make_view(zeros(shape, dtype), Layout::unknown());
        });
}

void lower_copying(Registry& lower) {
  lower("prims::device_put(Tensor a, Device device, bool non_blocking=False) -> Tensor", [](Tensor a) { return a; });
  lower("prims::convert_element_type(Tensor a, ScalarType dtype) -> Tensor",
        [](Tensor a, DType dtype) { return cast(a, dtype); });
  lower("prims::copy_strided(Tensor a, int[] stride) -> Tensor",
        [](Tensor a, const Shape& stride) { return make_view(a, Layout::of(a.shape(), stride)); });
  lower("prims::reshape(Tensor a, int[] shape) -> Tensor", reshape);
  lower("prims::collapse(Tensor a, int start, int end) -> Tensor", flatten);
}

void lower_viewing(Registry& lower) {
  lower("prims::view_of(Tensor(a) a) -> Tensor(a)", [](Tensor a) { return a; });
  lower("prims::transpose(Tensor(a) a, int[] permutation) -> Tensor(a)", permute);
  lower("prims::collapse_view(Tensor(a) a, int start, int end) -> Tensor(a)", flatten);
  lower("prims::split_dim(Tensor(a) a, int dim, int outer_length) -> Tensor(a)",
        [](Tensor a, int64_t dim, const Size& outer) { return unflatten(a, dim, {outer, -1}); });
  lower("prims::squeeze(Tensor(a) a, int[] dimensions) -> Tensor(a)",
        [](Tensor a, const Ints& dims) { return drop_axes(a, sorted_axes(a, dims), false); });
  lower("prims::broadcast_in_dim(Tensor(a) a, int[] shape, int[] broadcast_dimensions) -> Tensor(a)",
        [](Tensor a, const Shape& shape, const Ints& places) {
          for (const int64_t axis : axes_except(std::ssize(shape), places)) a = unsqueeze(a, axis);
          return broadcast_to(a, shape);
        });
}

}  // namespace

void lower_prims(Registry& lower) {
  lower_making(lower);
  lower_copying(lower);
  lower_viewing(lower);
}

}  // namespace torchport
