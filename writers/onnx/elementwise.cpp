// The ONNX forms of elementwise functions and casts.
#include <numbers>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/special.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

using enum ir::Function;

void add_plain_forms(Target& target) {
  constexpr DTypes kBools{kBool};
  constexpr DTypes kWide = kNumbers | DTypes{kUInt32, kUInt64};
  constexpr DTypes kReals = kFloats | kAllInts;
  target.add({
      {kNeg, "Neg", {kNumbers}},
      {kAbs, "Abs", {kReals}},
      {kFloor, "Floor", {kFloats}},
      {kCeil, "Ceil", {kFloats}},
      {kRound, "Round", {kFloats}},
      {kSign, "Sign", {kReals}},
      {kSqrt, "Sqrt", {kFloats}},
      {kReciprocal, "Reciprocal", {kFloats}},
      {kExp, "Exp", {kFloats}},
      {kLog, "Log", {kFloats}},
      {kSin, "Sin", {kFloats}},
      {kCos, "Cos", {kFloats}},
      {kTan, "Tan", {kFloat}},
      {kAsin, "Asin", {kFloat}},
      {kAcos, "Acos", {kFloat}},
      {kAtan, "Atan", {kFloat}},
      {kSinh, "Sinh", {kFloat}},
      {kCosh, "Cosh", {kFloat}},
      {kTanh, "Tanh", {kFloats}},
      {kAsinh, "Asinh", {kFloat}},
      {kAcosh, "Acosh", {kFloat}},
      {kAtanh, "Atanh", {kFloat}},
      {kErf, "Erf", {kFloat}},
      {kIsNan, "IsNaN", {kFloats}},
      {kIsInf, "IsInf", {{kFloat32, kFloat64}}},
      {kRelu, "Relu", {kFloats}},
      {kSigmoid, "Sigmoid", {kFloats}},
      {kSoftplus, "Softplus", {kFloat}},
      {kMish, "Mish", {kFloat, 18}},
      {kGelu, "Gelu", {kFloat, 20}},
      {kGeluTanh, "Gelu", {kFloat, 20}, {{"approximate", "tanh"}}},
      {kHardSigmoid, "HardSigmoid", {kFloat}, {{"alpha", 1.0 / 6}}},
      {kHardSwish, "HardSwish", {kFloat, 14}},
      {kAdd, "Add", {kWide}},
      {kSub, "Sub", {kWide}},
      {kMul, "Mul", {kWide}},
      {kDiv, "Div", {kWide}},
      {kPow, "Pow", {kFloats}},  // Integers would go through doubles, and lose their low bits.
      {kFmod, "Mod", {kReals}, {{"fmod", 1}}},
      {kRemainder, "Mod", {kAllInts}},
      {kMax, "Max", {kWide}},
      {kMin, "Min", {kWide}},
      {kEqual, "Equal", {kReals | kBools}},
      {kLess, "Less", {kReals}},
      {kLessEqual, "LessOrEqual", {kReals}},
      {kSelect, "Where", {kNumbers | DTypes{kUInt8, kString}}},
      {kNot, "Not", {kBools}},
      {kAnd, "And", {kBools}},
      {kOr, "Or", {kBools}},
      {kXor, "Xor", {kBools}},
      {kBitNot, "BitwiseNot", {kAllInts, 18}},
      {kBitAnd, "BitwiseAnd", {kAllInts, 18}},
      {kBitOr, "BitwiseOr", {kAllInts, 18}},
      {kBitXor, "BitwiseXor", {kAllInts, 18}},
  });
}

Tensors leaky_relu(const Site& at) {
  if (const std::optional<double> slope = at.setting(1)) return at.node("LeakyRelu", {at.in[0]}, {{"alpha", *slope}});
  return at.in[0].shape() == at.out[0].shape ? at.node("PRelu", at.in) : Tensors();
}

Tensors elu(const Site& at) {
  const std::optional<double> alpha = at.setting(1);
  return alpha ? at.node("Elu", {at.in[0]}, {{"alpha", *alpha}}) : Tensors();
}

// `Clip` takes no notice of a bound that is NaN.
Tensors clip(const Site& at) {
  if (!at.setting(1) || !at.setting(2) || at.in[1].numel() != 1 || at.in[2].numel() != 1) return {};
  return at.node("Clip", {at.in[0], reshape(at.in[1], {}), reshape(at.in[2], {})});
}

// Decomposed programs clamp in two steps.
Tensors clip_in_two_steps(const Site& at) {
  const auto* inner = ir::made_by<ir::Elementwise>(at.in[0]);
  if (inner == nullptr || inner->function != kMax) return {};
  return clip({{ir::operand_of(at.in[0]), ir::operand_of(at.in[0], 1), at.in[1]}, at.out, at.version});
}

// The runtime has these only in float32, so they are built up to the digits of float64.
void add_float64_forms(Target& target) {
  const auto add = [&](ir::Function function, Tensor (*formula)(Tensor)) {
    target.add(function, {{kFloat64}}, [formula](const Site& at) { return Tensors{formula(at.in[0])}; });
  };
  add(kTan, [](Tensor x) { return sin(x) / cos(x); });
  add(kAsin, [](Tensor x) { return atan(x / sqrt((1 - x) * (1 + x))); });
  add(kAcos, [](Tensor x) { return 2 * atan(sqrt((1 - x) / (1 + x))); });
  add(kAtan, [](Tensor x) {
    // What the rough angle lacks is so small that it equals its tangent.
    const Tensor slope = clamp(x, -1e30, 1e30);
    const Tensor rough = cast(atan(cast(slope, kFloat32)), kFloat64);
    return rough + (slope * cos(rough) - sin(rough)) / (cos(rough) + slope * sin(rough));
  });
  add(kErf,
      [](Tensor x) { return where(abs(x) < 1e-4, 2 * std::numbers::inv_sqrtpi * x * (1 - x * x / 3), 1 - erfc(x)); });
}

// One node less, and the form in which ONNX Runtime knows an RMS norm.
Tensors divide_by_root(const Site& at) {
  const auto* factor = ir::made_by<ir::Elementwise>(at.in[1]);
  if (factor == nullptr || factor->function != kRsqrt) return {};
  return {at.in[0] / sqrt(ir::operand_of(at.in[1]))};
}

// ONNX Runtime's sigmoid is accurate only next to 1: it reaches 0 at -18, and the logarithm would show that.
Tensors log_of_sigmoid(const Site& at) {
  const auto* inner = ir::made_by<ir::Elementwise>(at.in[0]);
  if (inner == nullptr || inner->function != kSigmoid) return {};
  return {-softplus(-ir::operand_of(at.in[0]))};
}

Tensors cast_node(const ir::Cast& op, const Site& at) {
  const bool gives_float8 = is_floating(op.to) && element_size(op.to) == 1;
  if (!gives_float8) return at.node("Cast", at.in, {{"to", data_type(op.to)}});
  return at.version >= 19 ? at.node("Cast", at.in, {{"to", data_type(op.to)}, {"saturate", 0}}) : Tensors();
}

}  // namespace

void add_elementwise_forms(Target& target) {
  target.add(kMul, {kFloats}, divide_by_root);
  target.add(kMin, {kFloats}, clip_in_two_steps);
  target.add(kLog, {kFloat}, log_of_sigmoid);
  add_plain_forms(target);
  add_float64_forms(target);
  target.add(kLeakyRelu, {kFloat}, leaky_relu);
  target.add(kElu, {kFloat}, elu);
  target.add(kClamp, {kNumbers}, clip);
  target.add(kSelect, {{kBool}},
             [](const Site& at) -> Tensors { return {(at.in[0] & at.in[1]) | ((!at.in[0]) & at.in[2])}; });
  target.add<ir::Cast>({kAnyType}, cast_node);
  target.add<ir::Cast>({{kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2, kFloat8E5M2Fnuz}, 19}, cast_node);
}

}  // namespace torchport::onnx
