// What can be asked of a tensor without reading its contents. Every tensor is dense, and on the CPU.
#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

Size size_along(View* self, int64_t dim) { return self->type.shape[wrap_axis(dim, self->type.rank())]; }

void lower_sizes(Registry& lower) {
  lower("aten::size|sym_size|prim::shape(Tensor self) -> int[]", [](View* self) { return self->type.shape; });
  lower("aten::size|sym_size.int(Tensor self, int dim) -> int", size_along);
  lower("aten::numel|sym_numel(Tensor self) -> int", [](View* self) { return product(self->type.shape); });
  lower("aten::dim(Tensor self) -> int", [](View* self) { return self->type.rank(); });
  lower("aten::len.Tensor(Tensor t) -> int", [](View* self) { return size_along(self, 0); });
  lower("aten::_shape_as_tensor(Tensor self) -> Tensor", [](View* self) { return tensor_of_sizes(self->type.shape); });
  lower("aten::is_same_size(Tensor self, Tensor other) -> bool",
        [](View* self, View* other) { return equal_values(to_value(self->type.shape), to_value(other->type.shape)); });
  lower("aten::_infer_size|broadcast_shapes(int[] a, int[] b) -> int[]",
        [](const Shape& a, const Shape& b) { return broadcast(a, b); });
}

void lower_dtypes(Registry& lower) {
  lower("prim::dtype(Tensor a) -> int", [](View* a) { return a->type.dtype; });
  for (const auto& [name, holds] : {std::pair{"aten::is_floating_point", &is_floating},
                                    {"aten::is_complex", is_complex},
                                    {"aten::is_signed", is_signed},
                                    {"prim::is_quantized", is_quantized}})
    lower(fmt::format("{}(Tensor self) -> bool", name), [holds](View* self) { return holds(self->type.dtype); });
  lower("aten::element_size|prim::itemsize(Tensor self) -> int",
        [](View* self) { return element_size(self->type.dtype); });
  lower("prim::nbytes(Tensor a) -> int", [](View* a) { return product(a->type.shape) * element_size(a->type.dtype); });
  lower("aten::result_type(Scalar tensor, Scalar other) -> ScalarType",
        [](Tensor a, Tensor b) { return result_type({a, b}); });
  lower("aten::promote_types(ScalarType type1, ScalarType type2) -> ScalarType", promote);
  lower("aten::can_cast(ScalarType from_, ScalarType to) -> bool",
        [](DType from, DType to) { return kind_of(from) <= kind_of(to); });
}

void lower_whereabouts(Registry& lower) {
  const auto always = [&](const char* name, Value answer) {
    lower(fmt::format("{}(Tensor self) -> t", name), [answer](View* /*self*/) { return answer; });
  };
  always("prim::device", std::string_view("cpu"));
  always("aten::get_device", int64_t{-1});
  always("prim::layout", int64_t{0});
  always("prim::is_cpu|aten::is_leaf", true);
  always("prim::is_cuda|is_mps|is_xla|is_xpu|is_ipu|is_mtia|is_maia|is_vulkan|is_meta", false);
  always("prim::is_mkldnn|is_nested|is_sparse|is_sparse_csr", false);
  always("prim::requires_grad|aten::retains_grad|aten::is_pinned", false);
}

}  // namespace

void lower_properties(Registry& lower) {
  lower_sizes(lower);
  lower_dtypes(lower);
  lower_whereabouts(lower);
}

}  // namespace torchport
