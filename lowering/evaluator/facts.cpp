#include "lowering/evaluator/facts.h"

#include "lowering/evaluator/view.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/native.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

constexpr std::string_view kTwinSuffix = "_or_0";

bool is_named_size(const Size& symbol) { return !ir::is_data_dependent(symbol) && symbol.range().min == 1; }

}  // namespace

void Facts::add(const Condition& condition, bool is_guard) {
  if (!certainly(decide(condition))) facts_.push_back({condition, is_guard});
}

Condition Facts::decide(const Condition& condition) const {
  if (condition.bit().is_constant()) return condition;
  const Condition opposite = !condition;
  for (const Fact& fact : facts_)
    if (fact.condition == condition || fact.condition == opposite) return fact.condition == condition;
  return Condition(substitute(condition.bit(), [&](const Size& symbol) -> Size {
    for (const Fact& fact : facts_)
      if (fact.condition.bit() == symbol || fact.condition.bit() == 1 - symbol) return fact.condition.bit() == symbol;
    return symbol;
  }));
}

Size Facts::refine(const Size& size) const {
  if (size.is_constant()) return size;
  for (const auto& [condition, is_guard] : facts_) {
    const Size& bit = condition.bit();
    const Size zero = bit.kind() == Size::Kind::kIsZero ? bit.operands()[0] : bit - 1;
    for (const Size& same : {size - zero, size + zero}) {
      if (!same.is_constant()) continue;
      if (is_guard) assume(condition);
      return same;
    }
  }
  return size;
}

Value Facts::refine(const Value& value) const {
  if (facts_.empty() || !value.is<View*>()) return value;
  const View& view = *std::get<View*>(value);
  Shape shape;
  for (const Size& size : view.type.shape) shape.push_back(refine(size));
  return shape == view.type.shape ? value : view_through(view, [&](Tensor x) { return relabel(x, shape); });
}

Size allowing_empty(const Size& size) {
  return substitute(size, [](const Size& symbol) {
    return is_named_size(symbol) ? Size::symbol(symbol.name() + std::string(kTwinSuffix), kCountRange) : symbol;
  });
}

void define_empty_twins(Tensor input) {
  // The input is measured, since its size as an expression would bring back the usual range.
  for (const auto& [symbol, from, axis] : ir::symbols_defined_by({&input, 1}))
    if (is_named_size(symbol))
      ir::emit_all(ir::AsSize{allowing_empty(symbol)}, {reshape(ir::emit(ir::ShapeOf{*axis, 1}, {from}), {})});
}

Condition without_twins(const Condition& condition) {
  return Condition(substitute(condition.bit(), [](const Size& symbol) {
    const std::string& name = symbol.name();
    return name.ends_with(kTwinSuffix) ? Size::symbol(name.substr(0, name.size() - kTwinSuffix.size())) : symbol;
  }));
}

}  // namespace torchport
