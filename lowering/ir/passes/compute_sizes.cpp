#include "lowering/ir/passes/compute_sizes.h"

#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/native.h"

namespace torchport::ir {
namespace {

using enum Size::Kind;

bool is_subtracted(const Size& term) {
  const Size factor = term.kind() == kProduct ? term.operands()[0] : term;
  return factor.is_constant() && factor.constant() < 0 && factor != std::numeric_limits<int64_t>::min();
}

bool is_bit(const Size& size) { return size.range().min >= 0 && size.range().max <= 1; }

// Computes in tensors of one element: vectors if they are to be joined, else scalars.
class Calculator {
 public:
  Calculator(const SymbolTable& symbols, Shape shape) : symbols_(symbols), shape_(std::move(shape)) {}

  Tensor number(const Size& size) {
    if (const auto found = numbers_.find(size); found != numbers_.end()) return found->second;
    const Tensor result = compute(size);
    return numbers_[size] = result;
  }

  Tensor truth(const Size& bit) {
    const std::vector<Size> in = bit.operands();
    if (bit.kind() == kIsZero || bit.kind() == kIsNonNegative) {
      const auto [added, subtracted] = sides(in[0]);
      return apply(bit.kind() == kIsZero ? Function::kEqual : Function::kLessEqual,
                   {number(subtracted), number(added)});
    }
    if ((bit.kind() == kMin || bit.kind() == kMax) && std::ranges::all_of(in, is_bit))
      return apply(bit.kind() == kMin ? Function::kAnd : Function::kOr, {truth(in[0]), truth(in[1])});
    if (bit.kind() == kSum && (1 - bit).kind() != kSum) return !truth(1 - bit);
    if (bit.kind() == kSymbol && !source_of(bit).axis) return reshape(cast(source_of(bit).from, kBool), shape_);
    return cast(number(bit), kBool);
  }

  const SymbolSource& source_of(const Size& symbol) const {
    const SymbolSource* source = symbols_.find(symbol);
    require(source != nullptr, "the size `{}` cannot be worked out when the model runs", symbol);
    return *source;
  }

 private:
  // `size` as the first less the second.
  static std::pair<Size, Size> sides(const Size& size) {
    Size subtracted = 0;
    for (const Size& term : size.kind() == kSum ? size.operands() : Shape{size})
      if (is_subtracted(term)) subtracted -= term;
    return {size + subtracted, subtracted};
  }

  Tensor combine(Function function, const Shape& operands) {
    Tensor result = number(operands[0]);
    for (const Size& operand : std::span(operands).subspan(1)) result = apply(function, {result, number(operand)});
    return result;
  }

  // Both sides of a choice are computed, so the one that is not taken must not fail.
  static Size never_zero(const Size& divisor) { return choose(equal(divisor, 0), 1, divisor); }

  Tensor quotient(const Size& top, const Size& bottom) {
    Tensor dividend = number(top);
    const Tensor divisor = number(never_zero(bottom));
    if (!certainly((top >= 0) & (bottom >= 0))) dividend = dividend - dividend % divisor;  // To round down.
    return trunc_div(dividend, divisor);
  }

  Tensor compute(const Size& size) {
    const std::vector<Size> in = size.operands();
    switch (size.kind()) {
      case kConstant: return tensor_of_sizes({size}, constants(shape_));
      case kSymbol: {
        const SymbolSource& source = source_of(size);
        return reshape(source.axis ? emit(ShapeOf{*source.axis, 1}, {source.from}) : source.from, shape_);
      }
      case kSum: {
        const auto [added, subtracted] = sides(size);
        return subtracted == 0 ? combine(Function::kAdd, in) : combine(Function::kSub, {added, subtracted});
      }
      case kProduct: return combine(Function::kMul, Shape(in.rbegin(), in.rend()));
      case kQuotient: return quotient(in[0], in[1]);
      case kRemainder: return combine(Function::kRemainder, {in[0], never_zero(in[1])});
      case kMin: return combine(Function::kMin, in);
      case kMax: return combine(Function::kMax, in);
      case kChoice: return emit(Elementwise{Function::kSelect}, {truth(in[0]), number(in[1]), number(in[2])});
      default: return cast(truth(size), kInt64);
    }
  }

  const SymbolTable& symbols_;
  Shape shape_;
  std::unordered_map<Size, Tensor> numbers_;
};

// How many of `values`, from the first, are consecutive sizes of the tensor that defines the first.
int64_t count_in_row(std::span<const Size> values, const SymbolSource& source) {
  const Shape rest = part_of(source.from.shape(), *source.axis);
  return std::ranges::mismatch(values, rest).in1 - values.begin();
}

}  // namespace

Tensor compute_sizes(const Sizes& sizes, const SymbolTable& symbols) {
  Calculator calculator(symbols, sizes.shape.empty() ? Shape() : Shape{1});
  Tensors parts;
  for (std::span rest(sizes.values); !rest.empty(); rest = rest.subspan(parts.back().numel().constant())) {
    const SymbolSource* source = rest[0].kind() == kSymbol ? &calculator.source_of(rest[0]) : nullptr;
    if (sizes.dtype == kBool) parts.push_back(calculator.truth(rest[0]));
    else if (rest[0].is_constant())
      parts.push_back(tensor_of_sizes(Shape(rest.begin(), std::ranges::find_if_not(rest, &Size::is_constant))));
    else if (source != nullptr && source->axis)
      parts.push_back(emit(ShapeOf{*source->axis, count_in_row(rest, *source)}, {source->from}));
    else parts.push_back(calculator.number(rest[0]));
  }
  return reshape(parts.size() == 1 ? parts[0] : concat(parts, 0), shape_of(sizes.shape));
}

}  // namespace torchport::ir
