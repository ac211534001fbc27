// Determinants, inverses and functions of square matrices. No target has them, so these are the textbook algorithms,
// run on a whole batch at once.
#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/memory.h"
#include "lowering/ir/build/control.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

Size order_of(Tensor matrix) {
  require(matrix.rank() >= 2, "{} is not a matrix", matrix.type());
  return unify(matrix.size(-2), matrix.size(-1));
}

Tensor offsets_in(Tensor matrix) { return diagonal_offsets(order_of(matrix), order_of(matrix)); }
Tensor identity_like(Tensor matrix) {
  return broadcast_to(cast(offsets_in(matrix) == 0, matrix.dtype()), matrix.shape());
}

// Gauss-Jordan elimination with partial pivoting, which solves `a @ x == b`.
struct Elimination {
  explicit Elimination(Tensor a) : Elimination(a, identity_like(a)) {}

  Elimination(Tensor a, Tensor b) {
    const Size order = order_of(a);
    const Shape rows_shape = joined(broadcast(part_of(a.shape(), 0, -2), part_of(b.shape(), 0, -2)), {order});
    const auto whole = [&](Tensor x) { return broadcast_to(x, joined(rows_shape, {x.size(-1)})); };
    const Tensor row = unsqueeze(iota(order), 1);
    const Tensors start{concat({whole(a), whole(b)}, -1), zeros(joined(rows_shape, {1}), a.dtype())};
    const Tensors end = repeat(order, start, [&](const Size& k, const Tensors& now) -> Tensors {
      const Tensor best = arg_extreme(kLargest, where(row >= k, abs(slice(now[0], -1, k, 1)), -1), -2, kKeepDims);
      const Tensor swap = where(row == k, best, where(row == best, k, row));
      const Tensor swapped = gather_elements(now[0], -2, broadcast_to(swap, now[0].shape()));
      const Tensor column = slice(swapped, -1, k, 1);
      const Tensor pivot = slice(column, -2, k, 1);
      const Tensor unit_row = slice(swapped, -2, k, 1) / pivot;
      return {where(row == k, unit_row, swapped - column * unit_row),
              where(row == k, where(best == k, pivot, -pivot), now[1])};
    });
    solution = slice(end[0], -1, order, b.size(-1));
    pivots = squeeze(end[1], -1);
  }

  Tensor is_singular() const { return reduce_any(pivots == 0, {-1}); }
  Tensor determinant() const { return where(is_singular(), 0, reduce_product(pivots, {-1})); }
  Tensor sign_of_determinant() const { return where(is_singular(), 0, reduce_product(sign(pivots), {-1})); }
  Tensor log_of_determinant() const { return where(is_singular(), -kInfinity, reduce_sum(log(abs(pivots)), {-1})); }

  Tensor solution;
  Tensor pivots;  // Negated where rows were swapped. Those after a zero mean nothing.
};

// LAPACK's `info`: the place of the first failure on the last axis, counted from 1, or else 0.
Tensor first_failure(Tensor fails) {
  return cast(arg_extreme(kLargest, pad_axis(cast(fails, kInt32), -1, 1, 0), -1), kInt32);
}

Tensor inverse(Tensor a) { return Elimination(a).solution; }

Tensor solve(Tensor a, Tensor b, bool left) {
  if (!left) return transpose(solve(transpose(a), transpose(b), true));
  return Elimination(a, b).solution;
}

// PyTorch takes `b` for vectors if it has the shape of the rows of `a`.
Tensor solve_for_vectors_too(Tensor a, Tensor b, bool left) {
  Condition is_vectors = b.rank() == a.rank() - 1;
  for (int64_t axis = 0; possibly(is_vectors) && axis < b.rank(); ++axis)
    is_vectors = is_vectors & equal(a.size(axis), b.size(axis));
  if (b.rank() > 1 && !possibly(is_vectors)) return solve(a, b, left);
  if (b.rank() > 1) assume(is_vectors);
  return squeeze(solve(a, unsqueeze(b, -1), left), -1);
}

std::pair<Tensor, Tensor> cholesky(Tensor a, bool upper) {
  const Tensor place = iota(order_of(a));
  // Each step finds a column of the factor, and takes its part out of the columns to its right.
  const Tensor factor =
      repeat(order_of(a), {upper ? transpose(a) : a}, [&](const Size& k, const Tensors& now) -> Tensors {
        const Tensor remainder = slice(now[0], -1, k, 1);
        const Tensor column = where(unsqueeze(place, 1) >= k, remainder / sqrt(slice(remainder, -2, k, 1)), 0);
        return {where(place < k, now[0], where(place == k, column, now[0] - column * transpose(column)))};
      })[0];
  const Tensor diagonal = reduce_sum(where(offsets_in(a) == 0, factor, 0), {-1});
  return {upper ? transpose(factor) : factor, first_failure(!(diagonal > 0))};
}

Tensor matrix_power(Tensor a, int64_t n) {
  if (n == 0) return identity_like(a);
  if (n == 1 || n == -1) return n == 1 ? a : inverse(a);
  const Tensor half = matrix_power(a, n / 2);
  return n % 2 == 0 ? matmul(half, half) : matmul(matmul(half, half), matrix_power(a, n % 2));
}

// Halves the matrix until a Taylor series serves, and squares the sum as often. Squaring magnifies errors, hence
// float64.
Tensor matrix_exp(Tensor self) {
  constexpr int kTerms = 16;
  if (self.numel() == 0) return self;
  const Tensor a = cast(self, kFloat64);
  const Tensor norm = reduce_max(reduce_sum(abs(a), {-2}, kKeepDims), {-1}, kKeepDims);
  const Tensor halvings = where(is_finite(norm), ceil(log(maximum(2 * norm, 1)) / std::numbers::ln2), 0);
  const Tensor small = a / pow(2, halvings);
  Tensor sum = identity_like(a);
  for (int term = kTerms; term > 0; --term) sum = identity_like(a) + matmul(small, sum) / term;
  const Size most = as_size(reduce_max(halvings, axes_of(halvings)), kCountRange);
  return cast(repeat(most, {sum},
                     [&](const Size& done, const Tensors& now) -> Tensors {
                       return {where(halvings > done, matmul(now[0], now[0]), now[0])};
                     })[0],
              self.dtype());
}

Tensor vander(Tensor x, const optional<Size>& columns, bool increasing) {
  const Tensor powers = iota(columns.value_or(x.size(-1)));
  return pow(unsqueeze(is_floating(x.dtype()) ? x : cast(x, kInt64), -1), increasing ? powers : flip(powers, 0));
}

// The factors that the kernels hand on to training.
Value lost_factors() { return make_lost({Diagnostic{"the LU factors of a matrix do not convert"}}); }

void lower_determinants(Registry& lower) {
  const auto det = +[](Tensor a) { return Elimination(a).determinant(); };
  const auto slogdet = +[](Tensor a) {
    const Elimination done(a);
    return std::pair(done.sign_of_determinant(), done.log_of_determinant());
  };
  lower("aten::linalg_det(Tensor A) -> Tensor", det);
  lower("aten::det(Tensor self) -> Tensor", det);
  lower("aten::_linalg_det(Tensor A) -> (Tensor, Tensor, Tensor)",
        [=](Tensor a) { return std::tuple(det(a), lost_factors(), lost_factors()); });
  lower("aten::slogdet(Tensor self) -> (Tensor sign, Tensor logabsdet)", slogdet);
  lower("aten::linalg_slogdet(Tensor A) -> (Tensor sign, Tensor logabsdet)", slogdet);
  lower("aten::_linalg_slogdet(Tensor A) -> (Tensor, Tensor, Tensor, Tensor)",
        [=](Tensor a) { return std::tuple_cat(slogdet(a), std::tuple(lost_factors(), lost_factors())); });
  lower("aten::logdet(Tensor self) -> Tensor", [=](Tensor self) {
    const auto [sign, logarithm] = slogdet(self);
    return where(sign < 0, kNan, logarithm);
  });
}

}  // namespace

void lower_linear_algebra(Registry& lower) {
  lower_determinants(lower);
  lower("aten::inverse(Tensor self) -> Tensor", inverse);
  lower("aten::linalg_inv(Tensor A) -> Tensor", inverse);
  lower("aten::linalg_inv_ex(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)", [](Tensor a) {
    const Elimination done(a);
    return std::pair(done.solution, first_failure(done.pivots == 0));
  });
  lower("aten::linalg_solve(Tensor A, Tensor B, *, bool left=True) -> Tensor", solve_for_vectors_too);
  lower("aten::_linalg_solve_ex(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) -> (Tensor, ...)",
        [](Tensor a, Tensor b, bool left) {
          return std::tuple(solve_for_vectors_too(a, b, left), lost_factors(), lost_factors(),
                            first_failure(Elimination(a).pivots == 0));
        });
  lower(
      "aten::linalg_solve_triangular(Tensor self, Tensor B, *, bool upper, bool left=True, bool unitriangular=False) "
      "-> Tensor",
      [](Tensor self, Tensor b, bool upper, bool left, bool unitriangular) {
        const Tensor triangle = where(upper ? offsets_in(self) >= 0 : offsets_in(self) <= 0, self, 0);
        return solve(unitriangular ? where(offsets_in(self) == 0, 1, triangle) : triangle, b, left);
      });
  lower("aten::linalg_cholesky|cholesky(Tensor self, bool upper=False) -> Tensor",
        [](Tensor self, bool upper) { return cholesky(self, upper).first; });
  lower(
      "aten::linalg_cholesky_ex(Tensor self, *, bool upper=False, bool check_errors=False) -> (Tensor L, Tensor info)",
      cholesky);

  // Where PyTorch would raise an error, the results are not finite.
  lower("aten::_linalg_check_errors(Tensor info, str api_name, *, bool is_matrix) -> ()",
        [](Tensor, std::string_view, bool) {});

  lower("aten::linalg_matrix_power|matrix_power(Tensor self, int n) -> Tensor", matrix_power);
  lower("aten::linalg_matrix_exp|matrix_exp(Tensor self) -> Tensor", matrix_exp);
  lower("aten::vander(Tensor x, int? N=None, bool increasing=False) -> Tensor", vander);
  lower("aten::linalg_vander(Tensor x, *, int? N=None) -> Tensor",
        [](Tensor x, const optional<Size>& columns) { return vander(x.rank() == 0 ? flatten(x) : x, columns, true); });
}

}  // namespace torchport
