#include "readers/torchscript/hooks.h"

#include "readers/emitter.h"

namespace torchport::torchscript {
namespace {

constexpr std::string_view kBareForward = "__forward_without_hooks";

/// `self.forward(x)` in another method runs no hooks.
void bypass_hooks(aten::Block& block, aten::ValueId self) {
  for (aten::Node& node : block.nodes) {
    for (aten::Block& inner : node.blocks) bypass_hooks(inner, self);
    if (node.op != "prim::CallMethod") continue;
    const auto* object = std::get_if<aten::ValueId>(&node.operands[0].source);
    auto& method = std::get<Datum>(node.operands[1].source);
    if (object != nullptr && *object == self && method.as<std::string_view>("a method") == "forward")
      method = kBareForward;
  }
}

}  // namespace

void apply_hooks(const std::string& class_name, std::span<const std::string_view> before,
                 std::span<const std::string_view> after, Model& model) {
  const aten::Function* forward = model.find_method(class_name, "forward");
  if ((before.empty() && after.empty()) || forward == nullptr || forward->parameters.empty()) return;
  const auto result_type = [&](std::string_view hook) -> const aten::Type& {
    const aten::Function* function = model.find_method(class_name, hook);
    require(function != nullptr, "the code of the hook `{}` is missing", hook);
    require(function->result_type.name != "Optional", "the hook `{}` returns a value only sometimes", hook);
    return function->result_type;
  };

  aten::Function hooked{.name = forward->name, .parameters = forward->parameters, .result_type = forward->result_type};
  Emitter emitter(hooked);
  emitter.define([&](const Operands& parameters) {
    const auto call = [&](std::string_view method, Operands arguments) {
      arguments.insert(arguments.begin(), {parameters[0], literal_text(method)});
      return emitter.add("prim::CallMethod", std::move(arguments));
    };
    Operands inputs(parameters.begin() + 1, parameters.end());
    // A hook that returns None changes nothing.
    for (const std::string_view hook : before) {
      const aten::Operand changed = call(hook, {emitter.add("prim::TupleConstruct", inputs)});
      const std::string& type = result_type(hook).name;
      if (type == "Tuple") inputs = emitter.add({.op = "prim::Unpack", .operands = {changed}}, inputs.size());
      else if (type != "NoneType") inputs = {changed};
    }
    aten::Operand output = call(kBareForward, inputs);
    for (const std::string_view hook : after) {
      const aten::Operand changed = call(hook, {emitter.add("prim::TupleConstruct", inputs), output});
      if (result_type(hook).name == "NoneType") continue;
      output = changed;
      hooked.result_type = result_type(hook);
    }
    return output;
  });

  for (auto& [name, function] : model.functions)
    if (name.starts_with(class_name + '.') && !function.parameters.empty())
      bypass_hooks(function.body, function.body.parameters[0]);
  model.functions[fmt::format("{}.{}", class_name, kBareForward)] = std::exchange(model.functions[hooked.name], hooked);
}

}  // namespace torchport::torchscript
