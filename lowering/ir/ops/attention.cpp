#include "lowering/ir/ops/attention.h"

#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/statistics.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {

TensorType Attention::infer(Operands in) const {
  require_operands(in, 3, 4);
  require_same_dtype(in);
  unify(in[0].size(-1), in[1].size(-1));
  unify(in[1].size(-2), in[2].size(-2));
  Shape batch;
  for (const Tensor& x : in) batch = broadcast(batch, part_of(x.shape(), 0, -2));
  return {in[0].dtype(), joined(batch, {in[0].size(-2), in[2].size(-1)})};
}

Tensor Attention::weights(Operands in) const {
  Tensor scores = matmul(widened(in[0]) * scale, transpose(widened(in[1])));
  if (in.size() > 3) scores = scores + in[3];
  return softmax(is_causal ? scores + causal_bias(in[0], in[1]) : scores, -1);
}

Tensor Attention::expand(Operands in) const { return cast(matmul(weights(in), widened(in[2])), in[0].dtype()); }

Tensor bias_of(Tensor is_seen, DType dtype) { return where(is_seen, zeros({}, dtype), -kInfinity); }

Tensor causal_bias(Tensor query, Tensor key) {
  return bias_of(diagonal_offsets(query.size(-2), key.size(-2)) <= 0, query.dtype());
}

}  // namespace torchport::ir
