#include "lowering/ir/graph.h"

#include "lowering/ir/ops/values.h"

namespace torchport::ir {

void for_each_node(const Block& block, const std::function<void(const Node&)>& visit) {
  for (const Node* node : block.nodes) {
    visit(*node);
    for (const Block& inner : node->blocks) for_each_node(inner, visit);
  }
}

void for_each_use(const Block& block, const std::function<void(Tensor value, const Node* user)>& visit) {
  for (const Node* node : block.nodes) {
    for (const Tensor& operand : node->operands) visit(operand, node);
    for (const Block& inner : node->blocks) for_each_use(inner, visit);
  }
  for (const Tensor& result : block.results) visit(result, nullptr);
}

std::vector<SymbolSource> symbols_defined_by(Operands values) {
  std::vector<SymbolSource> sources;
  for (const Tensor& value : values)
    for (int64_t axis = 0; axis < value.rank(); ++axis)
      if (value.shape()[axis].kind() == Size::Kind::kSymbol) sources.push_back({value.shape()[axis], value, axis});
  return sources;
}

std::vector<SymbolSource> symbols_defined_by(const Node& node) {
  if (const auto* named = node.op.as<AsSize>()) return {{named->symbol, node.operands[0], std::nullopt}};
  return symbols_defined_by(node.results);
}

Error located(Error error, const Origin& origin) {
  for (Diagnostic& diagnostic : error.diagnostics) {
    if (!diagnostic.where.file.empty() || !diagnostic.module.empty()) continue;
    diagnostic.where = origin.location.source();
    diagnostic.module = origin.module;
  }
  return error;
}

}  // namespace torchport::ir
