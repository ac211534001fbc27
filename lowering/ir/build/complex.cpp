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

Tensor times_i(Tensor z) { return make_complex(-imag(z), real(z)); }

// The root whose real part is not negative. The larger part is found first, and the other from it without cancelling.
Tensor square_root(Tensor z) {
  const Tensor larger = sqrt((abs(z) + abs(real(z))) / 2);
  const Tensor smaller = abs(imag(z)) / where(larger == 0, 1, 2 * larger);
  const Tensor is_left = real(z) < 0;
  return make_complex(where(is_left, smaller, larger), copy_sign(where(is_left, larger, smaller), imag(z)));
}

Tensor power(Tensor z, Tensor w) {
  if (known_number(w) == 2.0) return z * z;
  return where(z == 0, where(w == 0, 1, where(real(w) > 0, 0, kNan)), exp(log(z) * w));
}

// Divided through by cosh², so that it does not overflow.
Tensor hyperbolic_tangent(Tensor a, Tensor b) {
  const Tensor tangent = apply(ir::Function::kTan, {b});
  return make_complex(tanh(a), tangent) / make_complex(1, tanh(a) * tangent);
}

}  // namespace

Tensor make_complex(Tensor real_part, Tensor imag_part) {
  const bool is_number = real_part.is_number() && imag_part.is_number();
  const Tensors parts =
      is_number ? Tensors{as_floating(real_part), as_floating(imag_part)} : promoted({real_part, imag_part});
  return ir::emit(ir::MakeComplex{}, broadcast_all(parts)).as_number(is_number);
}

Tensor polar(Tensor radius, Tensor angle) { return make_complex(radius * cos(angle), radius * sin(angle)); }

Tensor as_pairs(Tensor x) { return stack({real(x), imag(x)}, -1); }

Tensor from_pairs(Tensor pairs) {
  unify(pairs.size(-1), 2);
  const Tensor real_part = select(pairs, -1, 0);
  return make_complex(real_part, select(pairs, -1, 1));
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
    case kSign: return z / where(z == 0, 1, abs(z));
    case kReciprocal: return 1 / z;
    case kSqrt: return square_root(z);
    case kRsqrt: return 1 / sqrt(z);
    case kExp: return polar(exp(a), b);
    case kExpm1: return make_complex(expm1(a) * cos(b) - 2 * pow(sin(b / 2), 2), exp(a) * sin(b));
    case kLog1p: return make_complex(log1p(a * (2 + a) + b * b) / 2, atan2(b, 1 + a));
    case kSinh: return make_complex(apply(kSinh, {a}) * cos(b), apply(kCosh, {a}) * sin(b));
    case kCosh: return make_complex(apply(kCosh, {a}) * cos(b), apply(kSinh, {a}) * sin(b));
    case kTanh: return hyperbolic_tangent(a, b);
    case kSin: return -times_i(apply(kSinh, {times_i(z)}));
    case kCos: return apply(kCosh, {times_i(z)});
    case kTan: return -times_i(tanh(times_i(z)));
    case kSigmoid: return 1 / (1 + exp(-z));
    case kIsNan: return is_nan(a) | is_nan(b);
    case kIsInf: return is_inf(a) | is_inf(b);
    case kPow: return power(make_complex(a, b), w);
    case kLog: return make_complex(log(abs(z)), atan2(b, a));
    case kAdd: return make_complex(a + c, b + d);
    case kSub: return make_complex(a - c, b - d);
    case kMul:
      if (!is_complex(z.dtype())) return w * z;
      return is_complex(w.dtype()) ? make_complex(a * c - b * d, a * d + b * c) : make_complex(a * c, b * c);
    case kDiv: return is_complex(w.dtype()) ? z * conj(w) / (c * c + d * d) : make_complex(a / c, b / c);
    case kEqual: return (a == c) & (b == d);
    case kSelect: return make_complex(where(operands[0], a, c), where(operands[0], b, d));
    default: refuse("`{}` does not convert for complex tensors", info(function).name);
  }
}

}  // namespace torchport
