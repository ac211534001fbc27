#include "lowering/ir/build/math.h"

#include <algorithm>
#include <array>

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

using enum ir::Function;
using enum ir::FunctionInfo::Domain;

bool are_numbers(const Tensors& operands) { return std::ranges::all_of(operands, &Tensor::is_number); }

DType default_dtype(DType of_number) {
  return of_number == kFloat64 ? kFloat32 : of_number == kComplex128 ? kComplex64 : of_number;
}

// The weaker of two dtypes counts only if it is of a higher kind.
DType outrank(DType strong, DType weak) {
  if (kind_of(weak) <= kind_of(strong)) return strong;
  return is_complex(weak) && is_floating(strong) ? complex_of(strong) : weak;
}

// What the arithmetic and bitwise functions are on bools.
std::optional<ir::Function> logical_form(ir::Function function) {
  switch (function) {
    case kAdd:
    case kMax:
    case kBitOr: return kOr;
    case kMul:
    case kMin:
    case kBitAnd: return kAnd;
    case kBitXor: return kXor;
    case kBitNot: return kNot;
    default: return std::nullopt;
  }
}

// PyTorch does narrow float arithmetic in float32, so a number such as 1e5 or 0.1 is not rounded to 16 bits first.
bool would_be_rounded(Tensor number, DType dtype) {
  return number.is_number() && (!known_number(number) || known_number(cast(number, dtype)) != known_number(number));
}

Tensor compute(ir::Function function, Tensors operands, DType dtype) {
  for (Tensor& x : operands) x = cast(x, is_complex(x.dtype()) || !is_complex(dtype) ? dtype : component_of(dtype));
  return is_complex(dtype) ? apply_to_complex(function, operands) : ir::emit(ir::Elementwise{function}, operands);
}

Tensor apply_in(DType dtype, ir::Function function, const Tensors& operands) {
  const ir::FunctionInfo& row = info(function);
  if (is_integer_or_bool(dtype) && (function == kFloor || function == kCeil || function == kRound)) return operands[0];
  if (is_integer_or_bool(dtype) && (function == kIsNan || function == kIsInf)) return zeros(operands[0].shape(), kBool);
  if (is_integer_or_bool(dtype) && row.domain == kFloats) dtype = are_numbers(operands) ? kFloat64 : kFloat32;
  if (row.domain == kBools) return compute(function, operands, kBool);
  if (dtype == kBool && logical_form(function)) return compute(*logical_form(function), operands, kBool);

  DType working = dtype == kBool && row.domain == kNumbers ? kInt32 : dtype;
  const auto is_rounded = [&](Tensor x) { return would_be_rounded(x, dtype); };
  const bool is_arithmetic = kAdd <= function && function <= kPow;
  if (is_floating(dtype) && element_size(dtype) < 4 && is_arithmetic && std::ranges::any_of(operands, is_rounded))
    working = kFloat32;
  const Tensor result = compute(function, operands, working);
  return row.gives_bool || working == dtype ? result : cast(result, dtype);
}

// The dtype to compute in: Python's own for numbers alone.
DType common_type(const Tensors& operands) {
  if (!are_numbers(operands)) return result_type(operands);
  DType dtype = kBool;
  for (const Tensor& x : operands) dtype = promote(dtype, x.dtype());
  return dtype;
}

}  // namespace

DType result_type(const Tensors& operands) {
  std::array<DType, 3> by_strength{kBool, kBool, kBool};
  for (const Tensor& x : operands) {
    DType& so_far = by_strength[x.is_number() ? 0 : x.rank() == 0 ? 1 : 2];
    so_far = promote(so_far, x.is_number() ? default_dtype(x.dtype()) : x.dtype());
  }
  return outrank(by_strength[2], outrank(by_strength[1], by_strength[0]));
}

Tensors promoted(const Tensors& operands) {
  const DType dtype = result_type(operands);
  Tensors results;
  for (const Tensor& x : operands) results.push_back(cast(x, dtype));
  return results;
}

Tensor cast(Tensor x, DType dtype) {
  if (x.dtype() == dtype) return x.as_number(false);
  if (is_complex(dtype)) {
    const Tensor real_part = cast(real(x), component_of(dtype));
    return make_complex(real_part, cast(imag(x), component_of(dtype)));
  }
  if (is_complex(x.dtype())) return dtype == kBool ? x != 0 : cast(real(x), dtype);
  return ir::emit(ir::Cast{dtype}, {x});
}

Tensor as_floating(Tensor x) {
  return is_integer_or_bool(x.dtype()) ? cast(x, x.is_number() ? kFloat64 : kFloat32).as_number(x.is_number()) : x;
}

Tensor widened(Tensor x) { return is_floating(x.dtype()) && element_size(x.dtype()) < 4 ? cast(x, kFloat32) : x; }

Tensor as_tensor(Tensor x) { return x.is_number() ? cast(x, default_dtype(x.dtype())) : x; }

Tensor apply(ir::Function function, Tensors operands) {
  return apply_in(common_type(operands), function, operands).as_number(are_numbers(operands));
}

Tensor operator/(Tensor a, Tensor b) {
  const bool is_number = are_numbers({a, b});
  const DType dtype = common_type({a, b});
  return apply_in(!is_integer_or_bool(dtype) ? dtype
                  : is_number                ? kFloat64
                                             : kFloat32,
                  kDiv, {a, b})
      .as_number(is_number);
}

Tensor where(Tensor condition, Tensor then, Tensor otherwise) {
  const bool is_number = are_numbers({condition, then, otherwise});
  const DType dtype = is_number ? common_type({then, otherwise}) : result_type({then, otherwise});
  const Tensors operands{cast(condition, kBool), cast(then, dtype), cast(otherwise, dtype)};
  return (is_complex(dtype) ? apply_to_complex(kSelect, operands) : ir::emit(ir::Elementwise{kSelect}, operands))
      .as_number(is_number);
}

Tensor trunc(Tensor x) { return is_floating(x.dtype()) ? where(x < 0, ceil(x), floor(x)) : x; }

Tensor sign_bit(Tensor x) { return is_floating(x.dtype()) ? (x < 0) | (reciprocal(x) < 0) : x < 0; }

Tensor copy_sign(Tensor magnitude, Tensor sign) {
  // A product, since runtimes may lose the sign of a zero that they select.
  const Tensor size = abs(as_floating(cast(magnitude, result_type({magnitude, sign}))));
  return size * cast(where(sign_bit(sign), -1, 1), size.dtype());
}

}  // namespace torchport
