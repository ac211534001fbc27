#include "lowering/ir/passes/rewrite.h"

#include <algorithm>

#include "lowering/ir/build/shapes.h"
#include "lowering/ir/builder.h"

namespace torchport::ir {
namespace {

class Rewriter {
 public:
  Rewriter(Graph& graph, const Rule& rule) : builder_(graph), rule_(rule) {}

  Block rebuild(const Block& block) {
    return builder_.block(block.parameters, [&] {
      for (const Node* node : block.nodes) rebuild(*node);
      return replaced(block.results);
    });
  }

  std::vector<Diagnostic> refusals;

 private:
  Tensors replaced(Tensors values) const {
    for (Tensor& value : values)
      if (const auto found = replacements_.find(value.value()); found != replacements_.end()) value = found->second;
    return values;
  }

  void rebuild(const Node& node) {
    const Tensors operands = replaced(node.operands);
    std::vector<Block> blocks;
    for (const Block& block : node.blocks) blocks.push_back(rebuild(block));
    builder_.origin = node.origin;
    try {
      std::optional<Tensors> results = blocks.empty() ? rule_(node, operands) : std::nullopt;
      if (!results && blocks.empty() && std::ranges::equal(operands, node.operands, {}, &Tensor::value, &Tensor::value))
        return builder_.keep(node);
      // Verbatim, since simplifying could bring back an operation that the pass has just removed.
      if (!results) results = builder_.add_verbatim(node.op, operands, std::move(blocks)).results;
      for (size_t i = 0; i < node.results.size(); ++i) replace(node.results[i], results->at(i));
    } catch (const Error& error) {
      const Diagnostic found = located(error, node.origin).diagnostics.front();
      if (std::ranges::find(refusals, found.message, &Diagnostic::message) == refusals.end()) refusals.push_back(found);
    }
  }

  void replace(Tensor old, Tensor fresh) {
    require(old.dtype() == fresh.dtype(), "a pass turned {} into {}", old.type(), fresh.type());
    replacements_.emplace(old.value(), relabel(fresh, old.shape()));
  }

  Builder builder_;
  const Rule& rule_;
  std::unordered_map<const Value*, Tensor> replacements_;
};

}  // namespace

void rewrite(Graph& graph, const Rule& rule) {
  Rewriter rewriter(graph, rule);
  Block body = rewriter.rebuild(graph.body);
  if (!rewriter.refusals.empty()) throw Error(std::move(rewriter.refusals));
  graph.body = std::move(body);
}

}  // namespace torchport::ir
