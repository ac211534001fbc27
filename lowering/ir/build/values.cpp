#include "lowering/ir/build/values.h"

#include <cmath>

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/quantized.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

using ir::made_by;
using ir::operand_of;

/// Models compute sizes through floats, as in `int(height * 0.5)`. This is such a float, where it is exact.
struct Ratio {
  Size top;
  Size bottom = 1;          // Positive.
  bool is_rounded = false;  // It is inexact as a float. It still rounds to the right integer, but allows no more.

  Size truncated() const { return choose(top >= 0, top / bottom, ceil_div(top, bottom)); }
};

// A float64 such as 0.6 is no fraction, but may be so near to one that its product with a whole number is whole just
// when the fraction's is. 0.7 is not: 90 times it falls short of 63.
std::optional<Ratio> times_near_fraction(const Ratio& whole, Tensor factor) {
  const std::optional<double> number = known_number(factor);
  const bool is_count = whole.bottom == 1 && certainly((whole.top >= 0) & (whole.top <= 16 * kCountRange.max));
  if (!is_count || factor.dtype() != kFloat64 || !number || std::abs(*number) > 100) return std::nullopt;
  for (int bottom = 3; bottom <= 100; ++bottom) {
    const double top = std::round(*number * bottom);
    if (std::abs(std::fma(*number, bottom, -top)) <= std::abs(top) * epsilon(kFloat64) / 4)
      return Ratio{whole.top * static_cast<int64_t>(top), bottom, true};
  }
  return std::nullopt;
}

std::optional<Ratio> as_ratio(Tensor x, int effort = 12) {
  using enum ir::Function;
  if (const std::optional<Shape> sizes = known_sizes(x)) return Ratio{sizes->front()};
  if (const std::optional<double> number = known_number(x)) {
    for (int64_t bottom = 1; bottom <= 256 && std::abs(*number) < 1e6; bottom *= 2)
      if (const double top = *number * static_cast<double>(bottom); top == std::floor(top))
        return Ratio{static_cast<int64_t>(top), bottom};
    return std::nullopt;
  }
  const auto* elementwise = made_by<ir::Elementwise>(x);
  const bool is_wide = x.dtype() == kInt64 || x.dtype() == kInt32 || x.dtype() == kFloat32 || x.dtype() == kFloat64;
  if (effort == 0 || !is_wide ||
      (elementwise == nullptr && made_by<ir::Cast>(x) == nullptr && made_by<ir::Reshape>(x) == nullptr))
    return std::nullopt;
  const std::optional<Ratio> a = as_ratio(operand_of(x), effort - 1);
  if (!a) return std::nullopt;
  if (elementwise == nullptr) return is_integer(x.dtype()) ? Ratio{a->truncated()} : a;
  if (elementwise->function == kFloor) return Ratio{a->top / a->bottom};
  if (elementwise->function == kCeil) return Ratio{ceil_div(a->top, a->bottom)};
  if (a->is_rounded || info(elementwise->function).arity != 2) return std::nullopt;
  const std::optional<Ratio> b = as_ratio(operand_of(x, 1), effort - 1);
  if (!b && elementwise->function == kMul) return times_near_fraction(*a, operand_of(x, 1));
  if (!b || b->is_rounded) return std::nullopt;
  switch (elementwise->function) {
    case kAdd: return Ratio{a->top * b->bottom + b->top * a->bottom, a->bottom * b->bottom};
    case kSub: return Ratio{a->top * b->bottom - b->top * a->bottom, a->bottom * b->bottom};
    case kMul: return Ratio{a->top * b->top, a->bottom * b->bottom};
    case kDiv:
      if (!is_floating(x.dtype()) || !certainly(b->top > 0)) return std::nullopt;
      return Ratio{a->top * b->bottom, a->bottom * b->top, !b->top.is_constant() || 256 % b->top != 0};
    default: return std::nullopt;
  }
}

Tensor only_element(Tensor x) {
  require(possibly(equal(x.numel(), 1)), "{} cannot be used as one number", x.type());
  return reshape(x, {});
}

}  // namespace

Tensor constant(const TensorData& data, std::string label) {
  if (is_quantized(data.dtype)) return quantized_constant(data, label);
  if (!is_complex(data.dtype)) return ir::emit(ir::Constant{data, std::move(label)}, {});
  const auto part = [&](int64_t index) {
    return constant(data.components().slice(data.rank(), index, 1).reshape(data.shape), label);
  };
  const Tensor real_part = part(0);
  return make_complex(real_part, part(1));
}

Tensor constant(const Ints& values) { return constant(TensorData::of(kInt64, {std::ssize(values)}, values)); }

Tensor constant(const std::vector<double>& values, DType dtype) {
  return constant(TensorData::of(dtype, {std::ssize(values)}, values));
}

Tensor tensor_of_sizes(const Shape& values) { return tensor_of_sizes(values, {std::ssize(values)}); }

Tensor tensor_of_sizes(Shape values, const Ints& shape, DType dtype) {
  if (dtype == kBool)
    for (Size& value : values) value = Condition(value).bit();
  if (is_static(values)) return constant(TensorData::of(dtype, shape, constants(values)));
  if (dtype != kBool && dtype != kInt64) return cast(tensor_of_sizes(values, shape), dtype);
  return ir::emit(ir::Sizes{std::move(values), shape, dtype}, {});
}

Tensor iota(const Size& count, DType dtype) { return cast(ir::emit(ir::Iota{count}, {}), dtype); }

Tensor full(const Shape& shape, Tensor scalar, DType dtype) { return broadcast_to(cast(scalar, dtype), shape); }

const TensorData* known_data(Tensor x) {
  const auto* source = made_by<ir::Constant>(x);
  return source != nullptr ? &source->data : nullptr;
}

std::optional<double> known_number(Tensor x) {
  const TensorData* data = known_data(repeated_scalar(x).value_or(x));
  if (data == nullptr || data->numel() != 1 || kind_of(data->dtype) > DTypeKind::kFloating) return std::nullopt;
  return data->floats()[0];
}

std::optional<Shape> known_sizes(Tensor x) {
  if (const auto* sizes = made_by<ir::Sizes>(x)) return sizes->values;
  const TensorData* data = known_data(x);
  if (data == nullptr || !is_integer_or_bool(data->dtype) || data->numel() > kMostSizesInTensor) return std::nullopt;
  return shape_of(data->integers());
}

std::optional<Tensor> repeated_scalar(Tensor x) {
  if (made_by<ir::Broadcast>(x) == nullptr || operand_of(x).numel() != 1) return std::nullopt;
  return reshape(operand_of(x), {});
}

Size as_size(Tensor x, Range range) {
  const Tensor scalar = cast(only_element(x), kInt64);
  if (const std::optional<Ratio> ratio = as_ratio(scalar)) return ratio->top;
  Size symbol = ir::Builder::current().new_symbol(x.dtype() == kBool ? Range{0, 1} : range, scalar);
  if (!symbol.is_constant()) ir::emit_all(ir::AsSize{symbol}, {scalar});
  return symbol;
}

Condition as_condition(Tensor x) { return Condition(as_size(cast(x, kBool))); }

Size unknown_size(std::optional<Tensor> source) { return ir::Builder::current().new_symbol(kCountRange, source); }

}  // namespace torchport
