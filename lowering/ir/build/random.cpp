#include "lowering/ir/build/random.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/ops/random.h"

namespace torchport {
namespace {

using enum ir::Random::Distribution;

Tensor draw(ir::Random::Distribution distribution, const Shape& shape, DType dtype) {
  require(!is_complex(dtype), "random complex numbers do not convert");
  remark("the model draws random numbers, so its results differ from run to run");
  return ir::emit(ir::Random{distribution, shape, dtype == kFloat64 ? kFloat64 : kFloat32}, {});
}

}  // namespace

Tensor random_uniform(const Shape& shape, DType dtype) { return draw(kUniform, shape, dtype); }

Tensor random_normal(const Shape& shape, DType dtype) { return draw(kNormal, shape, dtype); }

Tensor random_mask(const Shape& shape, Tensor probability) { return random_uniform(shape) < probability; }

}  // namespace torchport
