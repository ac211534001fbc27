// Distances, similarities and correlations between vectors.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/sorting.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

// By |a|² - 2ab + |b|², which needs no difference vector for each pair but loses digits where points are close.
Tensor euclidean_distances(Tensor a, Tensor b) {
  const auto squared_lengths = [](Tensor x) { return reduce_sum(square(x), {-1}, kKeepDims); };
  return sqrt(relu(squared_lengths(a) - 2 * matmul(a, transpose(b)) + transpose(squared_lengths(b))));
}

Tensor cdist(Tensor a, Tensor b, double p, optional<int64_t> mode) {
  // PyTorch takes the product for more than 25 points, unless the mode is 1 for always or 2 for never.
  const Condition by_product = mode.value_or(0) == 0 ? (a.size(-2) > 25) | (b.size(-2) > 25) : mode == 1;
  if (p != 2 || !possibly(by_product)) return vector_norm(unsqueeze(a, -2) - unsqueeze(b, -3), p, {-1});
  const DType working = certainly(by_product) ? a.dtype() : kFloat64;  // Which has digits to lose.
  return cast(euclidean_distances(cast(a, working), cast(b, working)), a.dtype());
}

Tensor pdist(Tensor x, double p) {
  const Size count = x.size(0);
  const Tensor pairs = first_nonzero(diagonal_offsets(count, count) > 0, count * (count - 1) / 2);
  return vector_norm(take(x, 0, select(pairs, 0, 0)) - take(x, 0, select(pairs, 0, 1)), p, {1});
}

Tensor cosine_similarity(Tensor a, Tensor b, int64_t dim, Tensor eps) {
  const Tensors both = broadcast_all(promoted({a, b}));
  const auto direction = [&](Tensor x) { return x / maximum(vector_norm(x, 2, {dim}, kKeepDims), eps); };
  return reduce_sum(direction(both[0]) * direction(both[1]), {dim});
}

// Each row is a variable and each column an observation.
Tensor covariance(Tensor x, int64_t correction, optional<Tensor> frequencies, optional<Tensor> importances) {
  x = as_floating(x.rank() < 2 ? reshape(x, {1, x.numel()}) : x);
  const Tensor importance = importances.value_or(1);
  const Tensor weights = full({x.size(1)}, frequencies.value_or(1) * importance, floating_type({real(x), importance}));
  const Tensor total = reduce_sum(weights, {0});
  const Tensor centred = x - reduce_sum(x * weights, {1}, kKeepDims) / total;
  const Tensor lost = importances ? correction * reduce_sum(weights * importance, {0}) / total : correction;
  const Tensor matrix = matmul(centred, conj(transpose(centred * weights))) / relu(total - lost);
  if (x.size(0) == 1) return reshape(matrix, {});
  assume(!equal(x.size(0), 1));
  return matrix;
}

Tensor correlation(Tensor x) {
  const Tensor matrix = covariance(x, 1, {}, {});
  if (matrix.rank() == 0) return matrix / matrix;  // NOLINT(misc-redundant-expression): it is 1 or NaN.
  const Tensor deviations = sqrt(gather_elements(matrix, 1, unsqueeze(iota(matrix.size(0)), 1)));
  return clamp(matrix / deviations / transpose(deviations), -1, 1);
}

}  // namespace

void lower_distances(Registry& lower) {
  lower("aten::dist(Tensor self, Tensor other, Scalar p=2) -> Tensor",
        [](Tensor a, Tensor b, double p) { return vector_norm(a - b, p, axes_of(a - b)); });
  lower("aten::pairwise_distance(Tensor x1, Tensor x2, float p=2, float eps=1e-06, bool keepdim=False) -> Tensor",
        [](Tensor a, Tensor b, double p, Tensor eps, bool keepdim) {
          return vector_norm(a - b + eps, p, {-1}, keepdim);
        });
  lower("aten::cdist|_cdist_forward(Tensor x1, Tensor x2, float p=2, int? compute_mode=None) -> Tensor", cdist);
  lower("aten::_euclidean_dist(Tensor x1, Tensor x2) -> Tensor", euclidean_distances);
  lower("aten::pdist|_pdist_forward(Tensor self, float p=2) -> Tensor", pdist);
  lower("aten::cosine_similarity(Tensor x1, Tensor x2, int dim=1, float eps=1e-08) -> Tensor", cosine_similarity);
  lower("aten::cov(Tensor self, *, int correction=1, Tensor? fweights=None, Tensor? aweights=None) -> Tensor",
        covariance);
  lower("aten::corrcoef(Tensor self) -> Tensor", correlation);
}

}  // namespace torchport
