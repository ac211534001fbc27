#include "lowering/ir/build/complex.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/complex.h"

namespace torchport {
namespace {

Tensor part(Tensor x, size_t index) {
  require(ir::made_by<ir::MakeComplex>(x) != nullptr, "a complex tensor cannot be used here");
  return ir::operand_of(x, index).as_number(x.is_number());
}

}  // namespace

Tensor make_complex(Tensor real_part, Tensor imag_part) {
  const bool is_number = real_part.is_number() && imag_part.is_number();
  const Tensors parts =
      is_number ? Tensors{as_floating(real_part), as_floating(imag_part)} : promoted({real_part, imag_part});
  return ir::emit(ir::MakeComplex{}, broadcast_all(parts)).as_number(is_number);
}

Tensor real(Tensor x) { return is_complex(x.dtype()) ? part(x, 0) : x; }
Tensor imag(Tensor x) { return is_complex(x.dtype()) ? part(x, 1) : full_like(x, 0); }
Tensor conj(Tensor x) { return is_complex(x.dtype()) ? make_complex(real(x), -imag(x)) : x; }

Tensor apply_to_complex(ir::Function function, const Tensors& operands) {
  using enum ir::Function;
  const Tensor z = operands[function == kSelect ? 1 : 0];
  const Tensor w = operands.back();
  const auto [a, b, c, d] = std::tuple{real(z), imag(z), real(w), imag(w)};
  switch (function) {
    case kNeg: return make_complex(-a, -b);
    case kAbs: return sqrt(a * a + b * b);
    case kExp: return make_complex(exp(a) * cos(b), exp(a) * sin(b));
    case kLog: return make_complex(log(abs(z)), atan2(b, a));
    case kAdd: return make_complex(a + c, b + d);
    case kSub: return make_complex(a - c, b - d);
    case kMul: return known_number(d) == 0.0 ? make_complex(a * c, b * c) : make_complex(a * c - b * d, a * d + b * c);
    case kDiv: return known_number(d) == 0.0 ? make_complex(a / c, b / c) : z * conj(w) / (c * c + d * d);
    case kEqual: return (a == c) & (b == d);
    case kSelect: return make_complex(where(operands[0], a, c), where(operands[0], b, d));
    default: refuse("`{}` does not convert for complex tensors", info(function).name);
  }
}

}  // namespace torchport
