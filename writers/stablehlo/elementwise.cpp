// The StableHLO forms of elementwise functions, casts and random numbers. Nothing there broadcasts by itself.
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/random.h"
#include "lowering/ir/ops/values.h"
#include "writers/stablehlo/forms.h"

namespace torchport::stablehlo {
namespace {

using enum ir::Function;

constexpr DTypes kBools{kBool};

struct Row {
  ir::Function function;
  const char* name;
  DTypes dtypes;
  ir::Attributes attributes;
};

Tensors broadcast_operands(const Site& at) {
  Tensors operands = at.in;
  for (Tensor& x : operands) x = broadcast_to(x, at.out[0].shape);
  return operands;
}

void add_plain_forms(Target& target) {
  for (const Row& row : std::initializer_list<Row>{
           {kNeg, "stablehlo.negate", kNumbers},
           {kAbs, "stablehlo.abs", kFloats | kSigned},
           {kSign, "stablehlo.sign", kFloats | kSigned},
           {kFloor, "stablehlo.floor", kFloats},
           {kCeil, "stablehlo.ceil", kFloats},
           {kRound, "stablehlo.round_nearest_even", kFloats},
           {kSqrt, "stablehlo.sqrt", kFloats},
           {kRsqrt, "stablehlo.rsqrt", kFloats},
           {kExp, "stablehlo.exponential", kFloats},
           {kExpm1, "stablehlo.exponential_minus_one", kWideFloats},
           {kLog, "stablehlo.log", kFloats},
           {kLog1p, "stablehlo.log_plus_one", kWideFloats},
           {kSigmoid, "stablehlo.logistic", kWideFloats},
           {kSin, "stablehlo.sine", kFloats},
           {kCos, "stablehlo.cosine", kFloats},
           {kTan, "stablehlo.tan", kFloats},
           {kTanh, "stablehlo.tanh", kFloats},
           {kAtan2, "stablehlo.atan2", kFloats},
           {kAsin, "chlo.asin", kWideFloats},
           {kAcos, "chlo.acos", kWideFloats},
           {kAtan, "chlo.atan", kWideFloats},
           {kSinh, "chlo.sinh", kWideFloats},
           {kCosh, "chlo.cosh", kWideFloats},
           {kAsinh, "chlo.asinh", kWideFloats},
           {kAcosh, "chlo.acosh", kWideFloats},
           {kAtanh, "chlo.atanh", kWideFloats},
           {kErf, "chlo.erf", kWideFloats},
           {kAdd, "stablehlo.add", kNumbers},
           {kSub, "stablehlo.subtract", kNumbers},
           {kMul, "stablehlo.multiply", kNumbers},
           {kDiv, "stablehlo.divide", kInts},
           {kFmod, "stablehlo.remainder", kNumbers},
           {kPow, "stablehlo.power", kFloats},  // Of an integer exponent, XLA reads only six bits.
           {kMax, "stablehlo.maximum", kNumbers},
           {kMin, "stablehlo.minimum", kNumbers},
           {kEqual, "stablehlo.compare", kNumbers | kBools, {direction("EQ")}},
           {kLess, "stablehlo.compare", kNumbers, {direction("LT")}},
           {kLessEqual, "stablehlo.compare", kNumbers, {direction("LE")}},
           {kSelect, "stablehlo.select", kAnyType},
           {kAnd, "stablehlo.and", kBools},
           {kOr, "stablehlo.or", kBools},
           {kXor, "stablehlo.compare", kBools, {direction("NE")}},
           {kBitNot, "stablehlo.not", kInts},
           {kBitAnd, "stablehlo.and", kInts},
           {kBitOr, "stablehlo.or", kInts},
           {kBitXor, "stablehlo.xor", kInts},
       })
    target.add(row.function, {row.dtypes},
               [row](const Site& at) { return at.node(row.name, broadcast_operands(at), row.attributes); });
}

// XLA would rather multiply by the reciprocal of a divisor that it can see through. Then 41 / 41 is just below 1, and
// rounds down to 0.
Tensors exact_division(const Site& at) {
  Tensors in = broadcast_operands(at);
  if (known_number(at.in[0]) != 1.0) in[1] = native("stablehlo.optimization_barrier", {in[1]}, in[1].type());
  return at.node("stablehlo.divide", in);
}

// One truth may be part of a size, and sizes are worked out through `compare` but not through `not`.
Tensors negation(const Site& at) {
  if (at.in[0].numel() != 1) return at.node("stablehlo.not", at.in);
  return {ir::emit(ir::Elementwise{kEqual}, {at.in[0], false})};
}

Tensors convert(const ir::Cast& op, const Site& at) {
  const Tensor x = at.in[0];
  if (op.to == kBool) return {x != 0};
  // XLA stops a float at the ends of a small integer's range, where PyTorch wraps around.
  if (is_floating(x.dtype()) && is_integer(op.to) && element_size(op.to) < 4) return {cast(cast(x, kInt64), op.to)};
  return at.node("stablehlo.convert", at.in);
}

Tensors random_numbers(const ir::Random& op, const Site& at) {
  const char* name = op.distribution == ir::Random::Distribution::kUniform ? "UNIFORM" : "NORMAL";
  return at.node("stablehlo.rng", {full({}, 0, op.dtype), full({}, 1, op.dtype), tensor_of_sizes(op.shape)},
                 {{"rng_distribution", fmt::format("#stablehlo<rng_distribution {}>", name)}});
}

}  // namespace

void add_elementwise_forms(Target& target) {
  add_plain_forms(target);
  target.add(kAbs, {kUnsigned}, [](const Site& at) { return at.in; });
  target.add(kDiv, {kFloats}, exact_division);
  target.add(kNot, {kBools}, negation);
  target.add<ir::Cast>({kAnyType}, convert);
  target.add<ir::Random>({kWideFloats}, random_numbers);
}

}  // namespace torchport::stablehlo
