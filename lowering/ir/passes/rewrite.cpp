#include "lowering/ir/passes/rewrite.h"

#include <algorithm>

#include "lowering/ir/build/shapes.h"

namespace torchport::ir {

UseCounts count_uses(const Graph& graph) {
  UseCounts uses;
  for_each_use(graph.body, [&](Tensor value, const Node* /*user*/) { ++uses[value.value()]; });
  return uses;
}

TensorTypes types_of(const Tensors& values) {
  TensorTypes types;
  for (const Tensor& value : values) types.push_back(value.type());
  return types;
}

void Rewriter::run() {
  Block body = rebuild(builder.graph.body);
  if (!refusals_.empty()) throw Error(std::move(refusals_));
  builder.graph.body = std::move(body);
}

Block Rewriter::rebuild(const Block& block) {
  return builder.block(block.parameters, [&] {
    visit_all(block);
    return replaced(block.results);
  });
}

void Rewriter::visit_all(const Block& block) {
  for (const Node* node : block.nodes) {
    builder.origin = node->origin;
    try {
      visit(*node);
    } catch (const Error& error) {
      const Diagnostic found = located(error, node->origin).diagnostics.front();
      if (std::ranges::count(refusals_, found.message, &Diagnostic::message) == 0) refusals_.push_back(found);
    }
  }
}

void Rewriter::copy(const Node& node) {
  const Tensors operands = replaced(node.operands);
  if (node.blocks.empty() && std::ranges::equal(operands, node.operands, {}, &Tensor::value, &Tensor::value))
    return builder.keep(node);
  std::vector<Block> blocks;
  for (const Block& block : node.blocks) blocks.push_back(rebuild(block));
  builder.origin = node.origin;
  // Verbatim, since simplifying could bring back an operation that the pass has just removed.
  replace(node.results, builder.add_verbatim(node.op, operands, std::move(blocks)).results);
}

void Rewriter::replace(const Tensors& old, const Tensors& fresh) {
  for (size_t i = 0; i < old.size(); ++i) {
    require(old[i].dtype() == fresh.at(i).dtype(), "a pass turned {} into {}", old[i].type(), fresh[i].type());
    const bool is_alike = fresh[i].shape() == old[i].shape();
    replacements_.resize(builder.graph.id_count);
    replacements_[old[i].value()->id] = is_alike ? fresh[i].as_number(false) : relabel(fresh[i], old[i].shape());
  }
}

Tensors Rewriter::replaced(Tensors values) const {
  for (Tensor& value : values)
    if (const size_t id = value.value()->id; id < replacements_.size() && replacements_[id].value() != nullptr)
      value = replacements_[id];
  return values;
}

void rewrite(Graph& graph, const Rule& rule) {
  struct ByRule : Rewriter {
    ByRule(Graph& graph, const Rule& rule) : Rewriter(graph), rule(rule) {}
    void visit(const Node& node) override {
      const std::optional<Tensors> results = node.blocks.empty() ? rule(node, replaced(node.operands)) : std::nullopt;
      if (results) replace(node.results, *results);
      else copy(node);
    }
    const Rule& rule;
  };
  ByRule(graph, rule).run();
}

}  // namespace torchport::ir
