#include "readers/emitter.h"

namespace torchport {

aten::Operand Emitter::add(std::string_view op, Operands operands, aten::Type type) {
  const aten::ValueId result = function_.add_value();
  block_.nodes.push_back({.op = op,
                          .operands = std::move(operands),
                          .results = {result},
                          .type = std::move(type),
                          .location = location,
                          .module = module});
  return {result};
}

Operands Emitter::add(aten::Node node, size_t count) {
  Operands results;
  while (results.size() < count) results.push_back({node.results.emplace_back(function_.add_value())});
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
