// Norms of vectors and of matrices.
#include <cmath>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/control.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

using Dims = optional<Ints>;

Tensor norm(Tensor x, optional<double> p, const Dims& dims, bool keepdim, optional<DType> dtype) {
  return vector_norm(cast(x, dtype), p.value_or(2), axes_meant(x, dims), keepdim);
}

// The sum of the singular values, or the largest. Targets cannot find them, so an iteration drives each to 1, or all
// but the largest to 0, and leaves their vectors as they are.
Tensor singular_norm(Tensor x, const Ints& dims, bool keepdim, bool only_largest) {
  constexpr int64_t kPasses = 64;
  require(dims.size() == 2 && is_floating(x.dtype()), "this norm converts only for real matrices");
  Ints order = axes_except(x.rank(), dims);
  order.insert(order.end(), dims.begin(), dims.end());
  const Tensor matrix = cast(permute(x, order), kFloat64);
  const auto unit = [](Tensor m) {
    return m / maximum(vector_norm(m, 2, {-2, -1}, kKeepDims), std::numeric_limits<double>::min());
  };
  const Tensor vectors = repeat(kPasses, {unit(matrix)}, [&](const Size& /*pass*/, const Tensors& now) -> Tensors {
    const Tensor cube = matmul(now[0], matmul(transpose(now[0]), now[0]));
    return {only_largest ? unit(cube) : 1.5 * now[0] - 0.5 * cube};
  })[0];
  const Tensor found = only_largest ? vector_norm(matmul(transpose(vectors), matrix), 2, {-2, -1}, kKeepDims)
                                    : reduce_sum(vectors * matrix, {-2, -1}, kKeepDims);
  return drop_axes(permute(cast(found, x.dtype()), inverse_order(order)), dims, keepdim);
}

// Order 1 is the largest sum down a column, and infinity the largest along a row; negative orders take the smallest.
Tensor matrix_norm(Tensor x, double order, const Ints& dims, bool keepdim, optional<DType> dtype) {
  require(dims.size() == 2, "a matrix norm needs two axes");
  if (order == 2) return singular_norm(cast(x, dtype), dims, keepdim, /*only_largest=*/true);
  require(std::abs(order) == 1 || std::isinf(order), "a matrix norm of order {} does not convert", order);
  const size_t summed = std::isinf(order) ? 1 : 0;
  const Tensor sums = norm(x, 1, Ints{dims[summed]}, kKeepDims, dtype);
  return drop_axes(vector_norm(sums, order * kInfinity, {dims[1 - summed]}, kKeepDims), dims, keepdim);
}

}  // namespace

void lower_norms(Registry& lower) {
  constexpr auto kRest = "bool keepdim=False, ScalarType? dtype=None) -> Tensor";
  lower("aten::norm(Tensor self, Scalar? p, *, ScalarType dtype) -> Tensor",
        [](Tensor x, optional<double> p, DType dtype) { return norm(x, p, {}, false, dtype); });
  lower(fmt::format("aten::norm(Tensor self, Scalar? p=2, int[1]? dim=None, {}", kRest), norm);
  lower(fmt::format("aten::linalg_vector_norm(Tensor self, Scalar ord=2, int[1]? dim=None, {}", kRest), norm);
  lower(fmt::format("aten::linalg_matrix_norm(Tensor self, Scalar ord, int[] dim=[-2, -1], {}", kRest), matrix_norm);
  lower(fmt::format("aten::linalg_norm(Tensor self, Scalar? ord=None, int[1]? dim=None, {}", kRest),
        [](Tensor x, optional<double> order, const Dims& dims, bool keepdim, optional<DType> dtype) {
          const Ints axes = dims.value_or(axes_of(x));
          return order && axes.size() == 2 ? matrix_norm(x, *order, axes, keepdim, dtype)
                                           : norm(x, order, axes, keepdim, dtype);
        });
  const auto named = [](Tensor x, std::string_view order, const Dims& dims, bool keepdim, optional<DType> dtype) {
    if (order == "fro") return norm(x, 2, dims, keepdim, dtype);
    require(order == "nuc", "`{}` is not a matrix norm", printable(order));
    return singular_norm(cast(x, dtype), dims.value_or(axes_of(x)), keepdim, /*only_largest=*/false);
  };
  lower(fmt::format("aten::linalg_norm(Tensor self, str ord, int[1]? dim=None, {}", kRest), named);
  lower(fmt::format("aten::linalg_matrix_norm(Tensor self, str ord='fro', int[] dim=[-2, -1], {}", kRest), named);
  lower("aten::nuclear_norm(Tensor self, int[] dim=[0, 1], bool keepdim=False) -> Tensor",
        [](Tensor x, const Ints& dims, bool keepdim) { return singular_norm(x, dims, keepdim, false); });
  lower("aten::nuclear_norm(Tensor self, bool keepdim) -> Tensor",
        [](Tensor x, bool keepdim) { return singular_norm(x, axes_of(x), keepdim, false); });
  lower("aten::frobenius_norm(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor",
        [](Tensor x, const Ints& dims, bool keepdim) { return norm(x, 2, dims, keepdim, {}); });
  lower("aten::norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor", [](Tensor x, double p, int64_t dim) {
    return dim == -1 ? vector_norm(x, p, axes_of(x)) : vector_norm(x, p, axes_except(x.rank(), {dim}), kKeepDims);
  });
  lower("aten::renorm(Tensor self, Scalar p, int dim, Scalar maxnorm) -> Tensor",
        [](Tensor x, double p, int64_t dim, Tensor most) {
          const Tensor size = vector_norm(x, p, axes_except(x.rank(), {x.axis(dim)}), kKeepDims);
          return x * where(size > most, most / (size + 1e-7), 1);
        });
}

}  // namespace torchport
