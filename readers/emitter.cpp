#include "readers/emitter.h"

#include <algorithm>
#include <array>

namespace torchport {
namespace {

/// The nodes that graph/aten.h gives a form of their own. A file can name them as if they were any other operator.
struct Form {
  std::string_view op;
  size_t fewest_operands;
  std::optional<size_t> name;  // Which operand is a literal name.
  size_t blocks = 0;
};

constexpr auto kForms = std::to_array<Form>({
    {"prim::GetAttr", 2, 1},
    {"prim::SetAttr", 3, 1},
    {"prim::CallMethod", 2, 1},
    {"prim::CallFunction", 1, 0},
    {"prim::CreateObject", 1, 0},
    {"prim::EnumMember", 2, 0},
    {"prim::NamedTupleConstruct", 1, 0},
    {"prim::Constant", 1},
    {"prim::Unpack", 1},
    {"prim::isinstance", 1},
    {"prim::If", 1, {}, 2},
    {"prim::Loop", 2, {}, 1},
});

bool is_well_formed(const aten::Node& node) {
  const auto* form = std::ranges::find(kForms, node.op, &Form::op);
  if (form == kForms.end())
    return node.blocks.empty() && (node.op != "prim::DictConstruct" || node.operands.size() % 2 == 0);
  if (node.operands.size() < form->fewest_operands || node.blocks.size() != form->blocks) return false;
  if (form->name) return std::holds_alternative<Datum>(node.operands[*form->name].source);
  const bool is_loop = node.op == "prim::Loop";
  if (is_loop && node.operands.size() != node.results.size() + 2) return false;
  const size_t results = node.results.size() + (is_loop ? 1 : 0);
  return std::ranges::all_of(node.blocks, [&](const aten::Block& block) {
    return block.results.size() == results && block.parameters.size() == (is_loop ? results : 0);
  });
}

}  // namespace

aten::Operand Emitter::add(std::string_view op, Operands operands, aten::Type type) {
  return add({.op = op, .operands = std::move(operands), .type = std::move(type)}, 1)[0];
}

Operands Emitter::add(aten::Node node, size_t count) {
  Operands results;
  while (results.size() < count) results.push_back({node.results.emplace_back(function_.add_value())});
  require(is_well_formed(node), "the graph is corrupted: a `{}` is malformed", node.op);
  node.location = location;
  node.module = module;
  block_.nodes.push_back(std::move(node));
  return results;
}

aten::Operand Emitter::parameter(std::string_view name) {
  return {block_.parameters.emplace_back(function_.add_value(name))};
}

void Emitter::name(const aten::Operand& operand, std::string_view name) {
  const auto* id = std::get_if<aten::ValueId>(&operand.source);
  if (id != nullptr && function_[*id].name.empty()) function_[*id].name = name;
}

aten::Block Emitter::block(const std::function<Operands()>& body) {
  aten::Block outer = std::exchange(block_, {});
  const Location start = location;
  block_.results = body();
  location = start;
  return std::exchange(block_, std::move(outer));
}

void Emitter::define(const std::function<aten::Operand(const Operands&)>& body) {
  function_.body = block([&] {
    Operands parameters;
    for (const aten::Parameter& declared : function_.parameters) parameters.push_back(parameter(declared.name));
    return Operands{body(parameters)};
  });
}

}  // namespace torchport
