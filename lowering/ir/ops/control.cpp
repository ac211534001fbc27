#include "lowering/ir/ops/control.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

void require_scalar(Tensor x, DType dtype) {
  require(x.type() == TensorType{dtype}, "expected {}[] but found {}", dtype, x.type());
}

}  // namespace

TensorTypes If::infer(Operands in) const {
  require_operands(in, 1, 1);
  require_scalar(in[0], kBool);
  return results;
}

TensorTypes Loop::infer(Operands in) const {
  require(0 <= stacked && stacked <= std::ssize(results), "a loop has no {} results to stack", stacked);
  const size_t carried = results.size() - stacked;
  require_operands(in, carried + 2, carried + 2);
  require_scalar(in[0], kInt64);
  require_scalar(in[1], kBool);
  for (size_t i = 0; i < carried; ++i)
    require(in[i + 2].dtype() == results[i].dtype && in[i + 2].rank() == results[i].rank(),
            "a loop cannot turn {} into {}", in[i + 2].type(), results[i]);
  return results;
}

TensorType Check::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_scalar(in[1], kBool);
  return in[0].type();
}

std::optional<Tensor> Check::simplify(Operands in) const {
  return known_number(in[1]) == 1.0 ? std::optional(in[0]) : std::nullopt;
}

// No target is without an error for an index out of range.
Tensor Check::expand(Operands in) const { return take(unsqueeze(in[0], 0), 0, cast(!in[1], kInt64)); }

}  // namespace torchport::ir
