#include "lowering/ir/ops/complex.h"

#include <algorithm>

#include "lowering/ir/build/complex.h"

namespace torchport::ir {

TensorType MakeComplex::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  require(is_floating(in[0].dtype()), "the parts of a complex number cannot be {}", in[0].dtype());
  return {complex_of(in[0].dtype()), unify(in[0].shape(), in[1].shape())};
}

std::optional<Tensor> apply_to_complex_parts(const Op& op, Operands in) {
  if (std::ranges::none_of(in, is_complex, &Tensor::dtype)) return std::nullopt;
  require(op.has(kIsLinear), "this does not convert for complex tensors");
  const auto on = [&](Tensor (*part)(Tensor)) {
    Tensors parts;
    for (const Tensor& x : in) parts.push_back(is_complex(x.dtype()) ? part(x) : x);
    return emit(op, parts);
  };
  const Tensor real_part = on(real);
  return make_complex(real_part, on(imag));
}

}  // namespace torchport::ir
