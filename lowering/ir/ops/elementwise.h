// Functions that act on each element by itself.
//
// They are rows of one table, and share one operation. Operands broadcast as in NumPy but never promote: they already
// have the same dtype, apart from the condition of `kSelect`.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

enum class Function : uint8_t {
  // Primitives.
  kNeg,
  kAbs,
  kFloor,
  kCeil,
  kSqrt,
  kExp,
  kLog,
  kSin,
  kCos,
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kTanh,
  kErf,
  kNot,
  kAdd,
  kSub,
  kMul,
  kDiv,  // Truncates integers.
  kPow,
  kMax,  // Gives NaN if either operand is, as do `kMin`, `kClamp` and `kRelu`.
  kMin,
  kAnd,
  kOr,
  kXor,
  kEqual,
  kLess,
  kLessEqual,
  kSelect,
  // Composites.
  kRound,  // Halves go to the even neighbour.
  kSign,   // Of NaN, it is unspecified.
  kReciprocal,
  kRsqrt,
  kExpm1,
  kLog1p,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kIsNan,
  kIsInf,
  kRelu,
  kSigmoid,
  kSilu,
  kSoftplus,
  kMish,
  kGelu,
  kGeluTanh,
  kHardSigmoid,
  kHardSwish,
  kLeakyRelu,  // Takes the slope.
  kElu,        // Takes alpha.
  kFmod,       // Has the sign of the dividend.
  kRemainder,  // Has the sign of the divisor.
  kFloorDiv,
  kAtan2,
  kClamp,
  kBitNot,
  kBitAnd,
  kBitOr,
  kBitXor,
};

struct FunctionInfo {
  enum class Domain : uint8_t { kAny, kNumbers, kFloats, kIntegers, kBools };

  Function function;
  std::string_view name;
  size_t arity;
  Domain domain;
  bool gives_bool = false;
};

std::span<const FunctionInfo> all_functions();
inline const FunctionInfo& info(Function function) { return all_functions()[static_cast<size_t>(function)]; }

/// In text, a node goes by its function's name.
struct Elementwise {
  static constexpr auto kName = "elementwise";
  Function function = Function::kNeg;

  Fields fields() { return {{"function", Choice(&function, "")}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
  Tensors expand(Operands in) const;
};

/// The function on sizes, where that is a size. Operands beyond its arity are ignored.
std::optional<Size> apply_to_sizes(Function function, const Size& a, const Size& b, const Size& c);

}  // namespace torchport::ir
