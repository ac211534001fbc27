// Elementwise arithmetic that broadcasts and promotes as PyTorch does.
//
// Integers and bools given to a function of floats become float32. Where every operand is a Python number, so is the
// result, in Python's own precision.
#pragma once

#include "lowering/ir/ops/elementwise.h"

namespace torchport {

/// `torch.result_type`: tensors outrank those of rank 0, which outrank numbers, unless their kind is higher.
DType result_type(const Tensors& operands);
Tensors promoted(const Tensors& operands);
Tensor cast(Tensor x, DType dtype);
inline Tensor cast(Tensor x, std::optional<DType> dtype) { return dtype ? cast(x, *dtype) : x; }
/// Integers and bools as float32.
Tensor as_floating(Tensor x);
/// Floats narrower than float32 as float32, which is what PyTorch computes them in.
Tensor widened(Tensor x);
/// A number as the tensor that `torch.tensor` makes of it; any other tensor as it is.
Tensor as_tensor(Tensor x);

Tensor apply(ir::Function function, Tensors operands);

// clang-format off
inline Tensor operator-(Tensor x) { return apply(ir::Function::kNeg, {x}); }
inline Tensor operator+(Tensor a, Tensor b) { return apply(ir::Function::kAdd, {a, b}); }
inline Tensor operator-(Tensor a, Tensor b) { return apply(ir::Function::kSub, {a, b}); }
inline Tensor operator*(Tensor a, Tensor b) { return apply(ir::Function::kMul, {a, b}); }
inline Tensor operator%(Tensor a, Tensor b) { return apply(ir::Function::kRemainder, {a, b}); }
inline Tensor operator==(Tensor a, Tensor b) { return apply(ir::Function::kEqual, {a, b}); }
inline Tensor operator<(Tensor a, Tensor b) { return apply(ir::Function::kLess, {a, b}); }
inline Tensor operator<=(Tensor a, Tensor b) { return apply(ir::Function::kLessEqual, {a, b}); }
inline Tensor operator>(Tensor a, Tensor b) { return b < a; }
inline Tensor operator>=(Tensor a, Tensor b) { return b <= a; }
inline Tensor operator!(Tensor x) { return apply(ir::Function::kNot, {x}); }
inline Tensor operator!=(Tensor a, Tensor b) { return !(a == b); }
inline Tensor operator~(Tensor x) { return apply(ir::Function::kBitNot, {x}); }
inline Tensor operator&(Tensor a, Tensor b) { return apply(ir::Function::kBitAnd, {a, b}); }
inline Tensor operator|(Tensor a, Tensor b) { return apply(ir::Function::kBitOr, {a, b}); }
inline Tensor operator^(Tensor a, Tensor b) { return apply(ir::Function::kBitXor, {a, b}); }
inline Tensor trunc_div(Tensor a, Tensor b) { return apply(ir::Function::kDiv, {a, b}); }  // Of integers.
inline Tensor floor_div(Tensor a, Tensor b) { return apply(ir::Function::kFloorDiv, {a, b}); }
inline Tensor fmod(Tensor a, Tensor b) { return apply(ir::Function::kFmod, {a, b}); }
inline Tensor pow(Tensor a, Tensor b) { return apply(ir::Function::kPow, {a, b}); }
inline Tensor atan2(Tensor y, Tensor x) { return apply(ir::Function::kAtan2, {y, x}); }
inline Tensor maximum(Tensor a, Tensor b) { return apply(ir::Function::kMax, {a, b}); }
inline Tensor minimum(Tensor a, Tensor b) { return apply(ir::Function::kMin, {a, b}); }
inline Tensor clamp(Tensor x, Tensor low, Tensor high) { return apply(ir::Function::kClamp, {x, low, high}); }
inline Tensor abs(Tensor x) { return apply(ir::Function::kAbs, {x}); }
inline Tensor sign(Tensor x) { return apply(ir::Function::kSign, {x}); }
inline Tensor floor(Tensor x) { return apply(ir::Function::kFloor, {x}); }
inline Tensor ceil(Tensor x) { return apply(ir::Function::kCeil, {x}); }
inline Tensor round(Tensor x) { return apply(ir::Function::kRound, {x}); }
inline Tensor sqrt(Tensor x) { return apply(ir::Function::kSqrt, {x}); }
inline Tensor rsqrt(Tensor x) { return apply(ir::Function::kRsqrt, {x}); }
inline Tensor reciprocal(Tensor x) { return apply(ir::Function::kReciprocal, {x}); }
inline Tensor exp(Tensor x) { return apply(ir::Function::kExp, {x}); }
inline Tensor expm1(Tensor x) { return apply(ir::Function::kExpm1, {x}); }
inline Tensor log(Tensor x) { return apply(ir::Function::kLog, {x}); }
inline Tensor log1p(Tensor x) { return apply(ir::Function::kLog1p, {x}); }
inline Tensor sin(Tensor x) { return apply(ir::Function::kSin, {x}); }
inline Tensor cos(Tensor x) { return apply(ir::Function::kCos, {x}); }
inline Tensor atan(Tensor x) { return apply(ir::Function::kAtan, {x}); }
inline Tensor tanh(Tensor x) { return apply(ir::Function::kTanh, {x}); }
inline Tensor erf(Tensor x) { return apply(ir::Function::kErf, {x}); }
inline Tensor relu(Tensor x) { return apply(ir::Function::kRelu, {x}); }
inline Tensor sigmoid(Tensor x) { return apply(ir::Function::kSigmoid, {x}); }
inline Tensor softplus(Tensor x) { return apply(ir::Function::kSoftplus, {x}); }
inline Tensor is_nan(Tensor x) { return apply(ir::Function::kIsNan, {x}); }
inline Tensor is_inf(Tensor x) { return apply(ir::Function::kIsInf, {x}); }
// clang-format on

/// True division: the result is never an integer.
Tensor operator/(Tensor a, Tensor b);
Tensor where(Tensor condition, Tensor then, Tensor otherwise);
Tensor trunc(Tensor x);
/// Whether `x` is negative, counting -0.0.
Tensor sign_bit(Tensor x);
Tensor copy_sign(Tensor magnitude, Tensor sign);

}  // namespace torchport
