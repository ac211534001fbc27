#include "lowering/ir/ops/elementwise.h"

#include <algorithm>
#include <array>

#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/movement.h"

namespace torchport::ir {
namespace {

using enum Function;
using enum FunctionInfo::Domain;

constexpr auto kFunctions = std::to_array<FunctionInfo>({
    {kNeg, "neg", 1, kNumbers},
    {kAbs, "abs", 1, kNumbers},
    {kFloor, "floor", 1, kFloats},
    {kCeil, "ceil", 1, kFloats},
    {kSqrt, "sqrt", 1, kFloats},
    {kExp, "exp", 1, kFloats},
    {kLog, "log", 1, kFloats},
    {kSin, "sin", 1, kFloats},
    {kCos, "cos", 1, kFloats},
    {kTan, "tan", 1, kFloats},
    {kAsin, "asin", 1, kFloats},
    {kAcos, "acos", 1, kFloats},
    {kAtan, "atan", 1, kFloats},
    {kTanh, "tanh", 1, kFloats},
    {kErf, "erf", 1, kFloats},
    {kNot, "not", 1, kBools},
    {kAdd, "add", 2, kNumbers},
    {kSub, "sub", 2, kNumbers},
    {kMul, "mul", 2, kNumbers},
    {kDiv, "div", 2, kNumbers},
    {kPow, "pow", 2, kNumbers},
    {kMax, "max", 2, kNumbers},
    {kMin, "min", 2, kNumbers},
    {kAnd, "and", 2, kBools},
    {kOr, "or", 2, kBools},
    {kXor, "xor", 2, kBools},
    {kEqual, "equal", 2, kAny, true},
    {kLess, "less", 2, kNumbers, true},
    {kLessEqual, "less_equal", 2, kNumbers, true},
    {kSelect, "select", 3, kAny},
    {kRound, "round", 1, kFloats},
    {kSign, "sign", 1, kNumbers},
    {kReciprocal, "reciprocal", 1, kFloats},
    {kRsqrt, "rsqrt", 1, kFloats},
    {kExpm1, "expm1", 1, kFloats},
    {kLog1p, "log1p", 1, kFloats},
    {kSinh, "sinh", 1, kFloats},
    {kCosh, "cosh", 1, kFloats},
    {kAsinh, "asinh", 1, kFloats},
    {kAcosh, "acosh", 1, kFloats},
    {kAtanh, "atanh", 1, kFloats},
    {kIsNan, "is_nan", 1, kFloats, true},
    {kIsInf, "is_inf", 1, kFloats, true},
    {kRelu, "relu", 1, kNumbers},
    {kSigmoid, "sigmoid", 1, kFloats},
    {kSilu, "silu", 1, kFloats},
    {kSoftplus, "softplus", 1, kFloats},
    {kMish, "mish", 1, kFloats},
    {kGelu, "gelu", 1, kFloats},
    {kGeluTanh, "gelu_tanh", 1, kFloats},
    {kHardSigmoid, "hard_sigmoid", 1, kFloats},
    {kHardSwish, "hard_swish", 1, kFloats},
    {kLeakyRelu, "leaky_relu", 2, kFloats},
    {kElu, "elu", 2, kFloats},
    {kFmod, "fmod", 2, kNumbers},
    {kRemainder, "remainder", 2, kNumbers},
    {kFloorDiv, "floor_div", 2, kNumbers},
    {kAtan2, "atan2", 2, kFloats},
    {kClamp, "clamp", 3, kNumbers},
    {kBitNot, "bit_not", 1, kIntegers},
    {kBitAnd, "bit_and", 2, kIntegers},
    {kBitOr, "bit_or", 2, kIntegers},
    {kBitXor, "bit_xor", 2, kIntegers},
});
static_assert(std::ranges::is_sorted(kFunctions, {}, &FunctionInfo::function) &&
              kFunctions.size() == static_cast<size_t>(kBitXor) + 1);

bool admits(FunctionInfo::Domain domain, DType dtype) {
  if (dtype == kBool) return domain == kAny || domain == kBools;
  if (is_integer(dtype)) return domain != kFloats && domain != kBools;
  return is_floating(dtype) && domain <= kFloats;
}

// The right operand that leaves the left one as it is.
std::optional<double> neutral_element(Function function) {
  if (function == kAdd || function == kSub || function == kOr || function == kXor) return 0;
  if (function == kMul || function == kDiv || function == kPow || function == kAnd) return 1;
  return std::nullopt;
}

}  // namespace

std::span<const FunctionInfo> all_functions() { return kFunctions; }

TensorType Elementwise::infer(Operands in) const {
  const FunctionInfo& row = info(function);
  require_operands(in, row.arity, row.arity);
  require(function != kSelect || in[0].dtype() == kBool, "a condition cannot be {}", in[0].type());
  require_same_dtype(in.subspan(function == kSelect ? 1 : 0));
  require(admits(row.domain, in.back().dtype()), "`{}` is not defined for {}", row.name, in.back().dtype());
  TensorType out{row.gives_bool ? kBool : in.back().dtype()};
  for (const Tensor& x : in) out.shape = broadcast(out.shape, x.shape());
  return out;
}

std::optional<Tensor> Elementwise::simplify(Operands in) const {
  const auto just = [&](Tensor x) { return broadcast_to(x, infer(in).shape); };
  if (const std::optional<double> neutral = neutral_element(function)) {
    if (known_number(in[1]) == neutral) return just(in[0]);
    if (function != kSub && function != kDiv && function != kPow && known_number(in[0]) == neutral) return just(in[1]);
  }
  if (function == kSelect && known_number(in[0])) return just(known_number(in[0]) == 1.0 ? in[1] : in[2]);
  if (function == kSelect && in[1].value() == in[2].value()) return just(in[1]);
  if (function == kFloorDiv && is_integer(in[0].dtype()) && known_number(in[1]) == 1.0) return just(in[0]);
  if (const auto* inner = made_by<Elementwise>(in[0]); inner != nullptr && inner->function == kNot) {
    if (function == kNot) return operand_of(in[0]);
    if (function == kSelect) return emit(*this, {operand_of(in[0]), in[2], in[1]});
  }
  // Repeating an operand first is wasted work, since the function broadcasts by itself.
  if (std::ranges::none_of(in, made_by<Broadcast>)) return std::nullopt;
  Tensors narrow;
  for (const Tensor& x : in) narrow.push_back(made_by<Broadcast>(x) != nullptr ? operand_of(x) : x);
  return just(emit(*this, narrow));
}

}  // namespace torchport::ir
