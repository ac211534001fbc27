// The Caffe2 forms of elementwise functions and casts.
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/values.h"
#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {
namespace {

using enum ir::Function;

void add_plain_forms(Target& target) {
  target.add({
      {kNeg, "Negative", {kNumbers}},
      {kAbs, "Abs", {kFloat}},
      {kFloor, "Floor", {kFloat}},
      {kCeil, "Ceil", {kFloat}},
      {kSign, "Sign", {kNumbers}},
      {kSqrt, "Sqrt", {kFloats}},
      {kRsqrt, "Rsqrt", {kFloat}},
      {kReciprocal, "Reciprocal", {kFloat}},
      {kExp, "Exp", {kFloat}},
      {kLog, "Log", {kFloat}},
      {kLog1p, "Log1p", {kFloat}},
      {kSin, "Sin", {kFloat}},
      {kCos, "Cos", {kFloat}},
      {kTan, "Tan", {kFloat}},
      {kAsin, "Asin", {kFloat}},
      {kAcos, "Acos", {kFloat}},
      {kAtan, "Atan", {kFloat}},
      {kSinh, "Sinh", {kFloat}},
      {kCosh, "Cosh", {kFloat}},
      {kTanh, "Tanh", {kFloat}},
      {kErf, "Erf", {kFloat}},
      {kRelu, "Relu", {kFloat}},
      {kSigmoid, "Sigmoid", {kFloat}},
      {kSilu, "Swish", {kFloat}},
      {kMish, "Mish", {kFloat}},
      {kGelu, "Gelu", {kFloat}},
      {kGeluTanh, "Gelu", {kFloat}, {{"fast_gelu", 1}}},
      {kHardSigmoid, "HardSigmoid", {kFloat}, {{"alpha", 1.0 / 6}, {"beta", 0.5}}},
      {kAdd, "Add", {kNumbers}},
      {kSub, "Sub", {kNumbers}},
      {kMul, "Mul", {kNumbers}},
      {kDiv, "Div", {kNumbers}},
      {kEqual, "EQ", {kNumbers | kBools}},
      {kLess, "LT", {kNumbers}},
      {kLessEqual, "LE", {kNumbers}},
      {kNot, "Not", {kBools}},
      {kAnd, "And", {kBools}},
      {kOr, "Or", {kBools}},
      {kXor, "Xor", {kBools}},
      {kBitAnd, "BitwiseAnd", {kInts}},
      {kBitOr, "BitwiseOr", {kInts}},
      {kBitXor, "BitwiseXor", {kInts}},
  });
}

// These operators take their other operands as arguments, so they serve only where those are known numbers.
void add_forms_with_settings(Target& target) {
  const auto add = [&](ir::Function function, const char* name, const std::vector<std::string>& settings,
                       const ir::Attributes& fixed = {}) {
    target.add(function, {kFloat}, [=](const Site& at) {
      ir::Attributes attributes = fixed;
      for (size_t i = 0; i < settings.size(); ++i) {
        const std::optional<double> value = at.setting(i + 1);
        if (!value) return Tensors();
        attributes.push_back({settings[i], *value});
      }
      return at.node(name, {at.in[0]}, attributes);
    });
  };
  add(kLeakyRelu, "LeakyRelu", {"alpha"});
  add(kElu, "Elu", {"alpha"});
  add(kPow, "Pow", {"exponent"});
  add(kClamp, "Clip", {"min", "max"});
  add(kMax, "Clip", {"min"}, {{"max", kInfinity}});
  add(kMin, "Clip", {"max"}, {{"min", -kInfinity}});
}

Tensors remainder_node(const Site& at) {
  const std::optional<double> divisor = at.setting(1);
  if (!divisor || *divisor < 1 || *divisor > kCountRange.max) return {};
  return at.node("Mod", {at.in[0]}, {{"divisor", static_cast<int64_t>(*divisor)}, {"sign_follow_divisor", 1}});
}

// For an operator that does not broadcast.
auto on_equal_shapes(const char* name) {
  return [name](const Site& at) {
    Tensors in = at.in;
    for (Tensor& x : in) x = broadcast_to(x, at.out[0].shape);
    return at.node(name, in);
  };
}

// Caffe2's own `Max` and `Min` take only float32, and overlook a NaN in their second operand.
Tensors pick(const Site& at, Tensor takes_second) {
  const Tensor second = at.in[1];
  return {where(is_floating(second.dtype()) ? takes_second | is_nan(second) : takes_second, second, at.in[0])};
}

// Sizes are often scaled in float64, and that alone should not call for `ATen`.
Tensor floor_by_casting(Tensor x) {
  constexpr double kAllWhole = 0x1p52;
  const Tensor whole = cast(cast(x, kInt64), kFloat64);
  return where((abs(x) < kAllWhole) & (whole != x), whole - cast(x < 0, kFloat64), x);
}

Tensors cast_node(const ir::Cast& op, const Site& at) {
  const Tensor x = at.in[0];
  if (x.dtype() == kFloat16) return {cast(native("HalfToFloat", {x}, {kFloat32, x.shape()}), op.to)};
  if (op.to == kFloat16) return at.node("FloatToHalf", {cast(x, kFloat32)});
  return at.node("Cast", {x}, {{"to", data_type(op.to)}});
}

}  // namespace

void add_elementwise_forms(Target& target) {
  add_plain_forms(target);
  add_forms_with_settings(target);
  target.add(kRemainder, {kInts}, remainder_node);
  target.add(kPow, {kFloat}, on_equal_shapes("Pow"));
  target.add(kSelect, {kNumbers | kBools}, on_equal_shapes("Where"));
  target.add(kMax, {kNumbers}, [](const Site& at) { return pick(at, at.in[1] > at.in[0]); });
  target.add(kMin, {kNumbers}, [](const Site& at) { return pick(at, at.in[1] < at.in[0]); });
  target.add(kAbs, {kNumbers}, [](const Site& at) { return Tensors{where(at.in[0] <= 0, 0 - at.in[0], at.in[0])}; });
  target.add(kFloor, {kDouble}, [](const Site& at) { return Tensors{floor_by_casting(at.in[0])}; });
  target.add(kCeil, {kDouble}, [](const Site& at) { return Tensors{-floor(-at.in[0])}; });
  target.add<ir::Cast>({kAnyType}, cast_node);
  for (const ir::Function function : {kExp, kLog, kSin, kCos, kTan, kAsin, kAcos, kAtan, kTanh, kErf, kPow})
    target.add({{function, kAten, {kDouble}, {{"operator", std::string(info(function).name)}}}});
}

}  // namespace torchport::caffe2
