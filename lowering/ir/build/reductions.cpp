#include "lowering/ir/build/reductions.h"

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/ops/reduce.h"

namespace torchport {
namespace {

using By = ir::Reduce::By;

Tensor reduce(By by, Tensor x, const Ints& axes, bool keep_dims) {
  if (x.dtype() == kBool) return cast(reduce(by, cast(x, kInt32), axes, keep_dims), kBool);
  if (is_complex(x.dtype()) && (by == By::kSum || by == By::kMean))
    return make_complex(reduce(by, real(x), axes, keep_dims), reduce(by, imag(x), axes, keep_dims));
  return ir::emit(ir::Reduce{by, sorted_axes(x, axes), keep_dims}, {x});
}

}  // namespace

Tensor reduce_sum(Tensor x, const Ints& axes, bool keep_dims) { return reduce(By::kSum, x, axes, keep_dims); }
Tensor reduce_mean(Tensor x, const Ints& axes, bool keep_dims) { return reduce(By::kMean, x, axes, keep_dims); }
Tensor reduce_product(Tensor x, const Ints& axes, bool keep_dims) { return reduce(By::kProduct, x, axes, keep_dims); }
Tensor reduce_max(Tensor x, const Ints& axes, bool keep_dims) { return reduce(By::kMax, x, axes, keep_dims); }
Tensor reduce_min(Tensor x, const Ints& axes, bool keep_dims) { return reduce(By::kMin, x, axes, keep_dims); }
Tensor reduce_any(Tensor x, const Ints& axes, bool keep_dims) { return reduce_sum(cast(x, kBool), axes, keep_dims); }
Tensor reduce_all(Tensor x, const Ints& axes, bool keep_dims) { return !reduce_any(!x, axes, keep_dims); }

Tensor matmul(Tensor a, Tensor b) {
  require(a.rank() > 0 && b.rank() > 0, "cannot multiply {} by {} as matrices", a.type(), b.type());
  if (b.rank() == 1) return squeeze(matmul(a, unsqueeze(b, 1)), -1);
  if (a.rank() == 1) return squeeze(matmul(unsqueeze(a, 0), b), -2);
  if (!is_complex(a.dtype()) && !is_complex(b.dtype())) return ir::emit(ir::MatMul{}, {a, b});
  return make_complex(matmul(real(a), real(b)) - matmul(imag(a), imag(b)),
                      matmul(real(a), imag(b)) + matmul(imag(a), real(b)));
}

}  // namespace torchport
