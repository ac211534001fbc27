#include "readers/torchscript/expressions.h"

#include <array>

#include "readers/text.h"

namespace torchport::torchscript {
namespace {

using enum Expression::Kind;

struct Builtin {
  std::string_view name;
  std::string_view op;
};
// Any other built-in, such as `str` or `sorted`, is the aten operator of its own name.
constexpr auto kBuiltins = std::to_array<Builtin>({
    {"bool", "aten::Bool"},
    {"int", "aten::Int"},
    {"float", "aten::Float"},
    {"number", "aten::ScalarImplicit"},
    {"print", "prim::Print"},
    {"getattr", "prim::GetAttr"},
});

/// `a.b` and `c` for `a.b.c`.
std::pair<std::string_view, std::string_view> split_last(std::string_view name) {
  const size_t dot = name.rfind('.');
  return {name.substr(0, dot), name.substr(dot + 1)};
}

const aten::Class* find_class(const Context& context, std::string_view name, aten::Class::Kind kind) {
  const auto found = context.model.classes.find(name);
  return found != context.model.classes.end() && found->second.kind == kind ? &found->second : nullptr;
}

std::optional<Datum> pooled_constant(const Expression& name, const Context& context) {
  constexpr std::string_view kPrefix = "CONSTANTS.c";
  if (!name.name.starts_with(kPrefix)) return std::nullopt;
  const size_t index = number_from<size_t>(name.name.substr(kPrefix.size())).value_or(context.constants.size());
  if (index >= context.constants.size()) context.source.fail(name.position, "the file lacks this constant");
  return context.constants[index];
}

Datum container_of(Expression::Kind kind, std::vector<Datum> items, Heap& heap) {
  if (kind != kDict) return heap.make(Sequence{std::move(items), kind != kList});
  Mapping mapping;
  for (size_t i = 0; i < items.size(); i += 2) mapping.items.emplace_back(items[i], items[i + 1]);
  return heap.make(std::move(mapping));
}

}  // namespace

Datum constant_of(const Expression& expression, const Context& context) {
  Heap& heap = context.model.heap;
  std::span<const Expression> parts = expression.parts;
  switch (expression.kind) {
    case kLiteral: return expression.value;
    case kGlobal: {
      if (const std::optional<Datum> pooled = pooled_constant(expression, context)) return *pooled;
      const auto [owner, member] = split_last(expression.name);
      const aten::Class* enumeration = find_class(context, owner, aten::Class::Kind::kEnum);
      if (const Datum* value = enumeration != nullptr ? enumeration->constants.find(member) : nullptr)
        return heap.make(Instance{.class_name = owner, .arguments = {*value}});
      break;
    }
    case kCall:
      if (parts[0].name == "annotate" || parts[0].name == "torch.device") return constant_of(parts.back(), context);
      if (find_class(context, parts[0].name, aten::Class::Kind::kNamedTuple) == nullptr) break;
      parts = parts.subspan(1);
      [[fallthrough]];
    case kList:
    case kTuple:
    case kDict: {
      std::vector<Datum> items;
      for (const Expression& part : parts) items.push_back(constant_of(part, context));
      return container_of(expression.kind, std::move(items), heap);
    }
    default: break;
  }
  context.source.fail(expression.position, "expected a constant");
}

aten::Operand ExpressionCompiler::compile(const Expression& expression) {
  const std::span<const Expression> parts = expression.parts;
  switch (expression.kind) {
    case kLiteral: return literal(expression.value);
    case kName:
      if (const std::optional<aten::Operand> value = variables_.find(expression.name)) return *value;
      context_.source.fail(expression.position, fmt::format("`{}` has no value here", expression.name));
    case kGlobal: return global(expression);
    case kAttribute: return add(expression, "prim::GetAttr", {compile(parts[0]), literal_text(expression.name)});
    case kCall: return call(expression, parts[0], parts.subspan(1));
    case kSubscript: return add(expression, "aten::__getitem__", compile(parts));
    case kSlice: return add(expression, "aten::slice", compile(parts));
    default: return container(expression);
  }
}

Operands ExpressionCompiler::compile(std::span<const Expression> expressions, Operands leading) {
  leading.reserve(leading.size() + expressions.size());
  for (const Expression& expression : expressions) leading.push_back({compile(expression).source, expression.keyword});
  return leading;
}

aten::Operand ExpressionCompiler::add(const Expression& at, std::string_view op, Operands operands, aten::Type type) {
  emitter_.location = {context_.map, at.position};
  return emitter_.add(op, std::move(operands), std::move(type));
}

aten::Operand ExpressionCompiler::global(const Expression& name) {
  if (const std::optional<Datum> pooled = pooled_constant(name, context_)) return literal(*pooled);
  const auto [owner, member] = split_last(name.name);
  if (find_class(context_, owner, aten::Class::Kind::kEnum) != nullptr)
    return add(name, "prim::EnumMember", {literal_text(owner), literal_text(member)});
  return literal_text(name.name);
}

aten::Operand ExpressionCompiler::container(const Expression& container) {
  Operands items = compile(container.parts);
  std::vector<Datum> literals;
  for (const aten::Operand& item : items)
    if (const auto* value = std::get_if<Datum>(&item.source)) literals.push_back(*value);
  if (literals.size() == items.size())
    return literal(container_of(container.kind, std::move(literals), context_.model.heap));
  if (container.kind == kList) return add(container, "prim::ListConstruct", std::move(items));
  return add(container, container.kind == kTuple ? "prim::TupleConstruct" : "prim::DictConstruct", std::move(items));
}

aten::Operand ExpressionCompiler::call(const Expression& at, const Expression& callee, Arguments arguments) {
  if (callee.kind == kGlobal) return call_global(at, callee.name, arguments);
  if (callee.kind == kAttribute)
    return add(at, "prim::CallMethod", compile(arguments, {compile(callee.parts[0]), literal_text(callee.name)}));
  // A long function name is first bound to a variable, which is always numbered.
  if (callee.kind == kName && !callee.name.starts_with('_')) return call_builtin(at, callee.name, arguments);
  return add(at, "prim::CallFunction", compile(arguments, {compile(callee)}));
}

aten::Operand ExpressionCompiler::call_global(const Expression& at, std::string_view name, Arguments arguments) {
  const auto [owner, last] = split_last(name);
  if (name == "ops.prim.unchecked_unwrap_optional" && arguments.size() == 1) return compile(arguments[0]);
  if (!owner.starts_with("__torch__")) {
    const std::string_view space = owner.starts_with("ops.") ? split_last(owner).second : "aten";
    return add(at, context_.model.heap.text(fmt::format("{}::{}", space, last)), compile(arguments));
  }
  if (last == "__new__") return add(at, "prim::CreateObject", {literal_text(owner)});
  const bool is_tuple = find_class(context_, name, aten::Class::Kind::kNamedTuple) != nullptr;
  return add(at, is_tuple ? "prim::NamedTupleConstruct" : "prim::CallFunction",
             compile(arguments, {literal_text(name)}));
}

aten::Operand ExpressionCompiler::call_builtin(const Expression& at, std::string_view name, Arguments arguments) {
  if (name == "uninitialized") return add(at, "prim::Uninitialized", {});
  if (name == "fork" && !arguments.empty()) {
    const bool is_closure = arguments.size() == 1 && arguments[0].kind == kName;  // Which stands for its result.
    return is_closure ? compile(arguments[0]) : call(at, arguments[0], arguments.subspan(1));
  }
  if (arguments.size() == 2) {
    if (name == "annotate") return annotate(at, type_of(arguments[0]), arguments[1]);
    if (name == "unchecked_cast") return compile(arguments[1]);
    if (name == "isinstance") return add(at, "prim::isinstance", {compile(arguments[0])}, type_of(arguments[1]));
  }
  for (const Builtin& builtin : kBuiltins)
    if (builtin.name == name) return add(at, builtin.op, compile(arguments));
  return add(at, context_.model.heap.text(fmt::format("aten::{}", name)), compile(arguments));
}

aten::Operand ExpressionCompiler::annotate(const Expression& at, aten::Type type, const Expression& value) {
  if (value.kind == kCall && value.parts[0].kind == kAttribute && value.parts[0].name == "tolist")
    return add(at, "prim::tolist", compile(value.parts[0].parts), std::move(type));
  // This is how PyTorch prints the implicit conversion of a tensor to a number.
  if (type.name == "int" || type.name == "float" || type.name == "number")
    return call_builtin(at, type.name, {&value, 1});
  return compile(value);
}

}  // namespace torchport::torchscript
