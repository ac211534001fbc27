// Products of vectors, matrices and tensors.
#include <algorithm>

#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/movement.h"

namespace torchport {
namespace {

// With a `beta` of 0, not even a NaN in `self` counts.
Tensor scaled_sum(Tensor self, Tensor product, Tensor beta, Tensor alpha) {
  const DType dtype = result_type({self, product});
  if (is_integer_or_bool(dtype)) beta = cast(beta, dtype), alpha = cast(alpha, dtype);
  if (known_number(beta) == 0) return cast(product * alpha, dtype);
  return product * alpha + where(beta == 0, zeros({}, dtype), self * beta);
}

Tensor addmm(Tensor self, Tensor a, Tensor b, Tensor beta, Tensor alpha) {
  // This is how old traces and decomposed programs spell a linear layer.
  if (ir::made_by<ir::Transpose>(b) != nullptr && known_number(beta) == 1 && known_number(alpha) == 1)
    return linear(a, transpose(b), self);
  return scaled_sum(self, matmul(a, b), beta, alpha);
}

Tensor outer(Tensor a, Tensor b) { return unsqueeze(a, 1) * b; }

Tensor kron(Tensor a, Tensor b) {
  Shape a_shape;
  Shape b_shape;
  Shape shape;
  for (const int64_t axis : last_axes(std::max(a.rank(), b.rank()))) {
    const Size blocks = -axis <= a.rank() ? a.size(axis) : 1;
    const Size cells = -axis <= b.rank() ? b.size(axis) : 1;
    a_shape = joined(a_shape, {blocks, 1});
    b_shape = joined(b_shape, {1, cells});
    shape.push_back(blocks * cells);
  }
  return reshape(reshape(a, a_shape) * reshape(b, b_shape), shape);
}

Tensor cross(Tensor a, Tensor b, int64_t dim) {
  unify(a.size(dim), 3);
  unify(b.size(dim), 3);
  const Tensor next = constant(Ints{1, 2, 0});
  const Tensor previous = constant(Ints{2, 0, 1});
  return take(a, dim, next) * take(b, dim, previous) - take(a, dim, previous) * take(b, dim, next);
}

// The first axis of size 3. One whose size is symbolic is taken for a batch if another will do.
int64_t default_cross_axis(Tensor x) {
  const Shape& shape = x.shape();
  const int64_t axis = std::min(std::ranges::find(shape, Size(3)) - shape.begin(), x.rank() - 1);
  for (const Size& size : part_of(shape, 0, axis)) assume(!equal(size, 3));
  return axis;
}

Tensor multi_dot(const Tensors& tensors) {
  require(!tensors.empty(), "there is nothing to multiply");
  Tensor result = tensors[0];
  for (const Tensor& next : std::span(tensors).subspan(1)) result = matmul(result, next);
  return result;
}

// The products of a mixture of experts. An operand of rank 3 has a matrix for each group, and one of rank 2 is cut
// into groups that stop at `ends`.
Tensor grouped_product(Tensor a, Tensor b, Tensor ends) {
  Tensors products;
  Size start = 0;
  for (size_t group = 0; group < checked_length(ends.size(0)); ++group) {
    const Size end = as_size(select(ends, 0, group), kCountRange);
    const auto part = [&](Tensor x, int64_t axis) {
      return x.rank() == 3 ? squeeze(slice(x, 0, group, 1), 0) : slice(x, axis, start, end - start);
    };
    const Tensor left = part(a, b.rank() == 3 ? 0 : 1);
    products.push_back(matmul(left, part(b, a.rank() == 3 ? 1 : 0)));
    start = end;
  }
  if (a.rank() == b.rank()) return stack(products, 0);
  const int64_t axis = a.rank() == 2 ? 0 : 1;
  return pad_axis(concat(products, axis), axis, 0, (axis == 0 ? a : b).size(axis) - start);
}

void lower_scaled_sums(Registry& lower) {
  const auto schema = [](const char* name, const char* factors) {
    return fmt::format("aten::{}(Tensor self, {}, *, Scalar beta=1, Scalar alpha=1) -> Tensor", name, factors);
  };
  lower(schema("addmm", "Tensor mat1, Tensor mat2"), addmm);
  const auto with = [&](const std::string& text, Tensor (*multiply)(Tensor, Tensor)) {
    lower(text, [multiply](Tensor self, Tensor a, Tensor b, Tensor beta, Tensor alpha) {
      return scaled_sum(self, multiply(a, b), beta, alpha);
    });
  };
  with(schema("addmv", "Tensor mat, Tensor vec"), matmul);
  with(schema("addr", "Tensor vec1, Tensor vec2"), outer);
  with(schema("baddbmm", "Tensor batch1, Tensor batch2"), matmul);
  with(schema("addbmm", "Tensor batch1, Tensor batch2"),
       [](Tensor a, Tensor b) { return reduce_sum(matmul(a, b), {0}); });
  lower(
      "aten::_addmm_activation(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1, "
      "bool use_gelu=False) -> Tensor",
      [](Tensor self, Tensor a, Tensor b, Tensor beta, Tensor alpha, bool use_gelu) {
        return apply(use_gelu ? ir::Function::kGelu : ir::Function::kRelu, {addmm(self, a, b, beta, alpha)});
      });
}

}  // namespace

void lower_products(Registry& lower) {
  lower("aten::linear(Tensor input, Tensor weight, Tensor? bias=None) -> Tensor", linear);
  lower("aten::mkldnn_linear(Tensor self, Tensor weight, Tensor? bias=None) -> Tensor", linear);
  lower("aten::matmul|linalg_matmul(Tensor self, Tensor other) -> Tensor", matmul);
  lower("aten::mm|bmm(Tensor self, Tensor mat2) -> Tensor", matmul);
  lower("aten::mv(Tensor self, Tensor vec) -> Tensor", matmul);
  lower("aten::dot(Tensor self, Tensor tensor) -> Tensor", matmul);
  lower("aten::_int_mm(Tensor self, Tensor mat2) -> Tensor",
        [](Tensor self, Tensor mat2) { return matmul(cast(self, kInt32), cast(mat2, kInt32)); });
  lower_scaled_sums(lower);
  lower(
      "aten::_grouped_mm(Tensor self, Tensor mat2, Tensor? offs=None, Tensor? bias=None, ScalarType? out_dtype=None) "
      "-> Tensor",
      [](Tensor self, Tensor mat2, optional<Tensor> ends, optional<Tensor> bias, optional<DType> dtype) {
        require(!bias, "a grouped product with a bias does not convert");
        self = cast(self, dtype), mat2 = cast(mat2, dtype);
        return ends ? grouped_product(self, mat2, *ends) : matmul(self, mat2);
      });
  lower("transformers::grouped_mm_fallback(Tensor input, Tensor weight, Tensor offs) -> Tensor", grouped_product);

  lower("aten::vdot(Tensor self, Tensor other) -> Tensor",
        [](Tensor self, Tensor other) { return matmul(conj(self), other); });
  lower("aten::linalg_vecdot(Tensor x, Tensor y, *, int dim=-1) -> Tensor",
        [](Tensor x, Tensor y, int64_t dim) { return reduce_sum(conj(x) * y, {dim}); });
  lower("aten::outer|ger(Tensor self, Tensor vec2) -> Tensor", outer);
  lower("aten::kron(Tensor self, Tensor other) -> Tensor", kron);
  lower("aten::linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor", cross);
  lower("aten::cross(Tensor self, Tensor other, int? dim=None) -> Tensor",
        [](Tensor self, Tensor other, optional<int64_t> dim) {
          return cross(self, other, dim ? *dim : default_cross_axis(self));
        });
  lower("aten::linalg_multi_dot(Tensor[] tensors) -> Tensor", multi_dot);
  lower("aten::chain_matmul(Tensor[] matrices) -> Tensor", multi_dot);
}

}  // namespace torchport
