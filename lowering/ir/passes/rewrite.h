// The one way in which passes change a graph: they build it again, node by node.
#pragma once

#include "lowering/ir/builder.h"

namespace torchport::ir {

/// Gives what replaces a node's results, built from its new `operands`, or nothing to leave the node as it is.
using Rule = std::function<std::optional<Tensors>(const Node& node, const Tensors& operands)>;

/// Applies `rule` to every node that has no blocks. A replacement keeps the node's origin and its result types.
/// Refusals are collected, each with its Python line, and thrown together at the end. The graph is then as it was.
void rewrite(Graph& graph, const Rule& rule);

/// How often each value is an operand, or a block's result.
using UseCounts = std::unordered_map<const Value*, int64_t>;
UseCounts count_uses(const Graph& graph);
TensorTypes types_of(const Tensors& values);

/// What is behind `rewrite`, for a pass that needs a say over blocks.
class Rewriter {
 public:
  explicit Rewriter(Graph& graph) : builder(graph) {}
  virtual ~Rewriter() = default;
  void run();

 protected:
  /// Puts what the node becomes in the current block, by `copy` or by `replace`.
  virtual void visit(const Node& node) = 0;
  virtual Block rebuild(const Block& block);

  void visit_all(const Block& block);
  /// The same node on its new operands, with its blocks rebuilt.
  void copy(const Node& node);
  void replace(const Tensors& old, const Tensors& fresh);
  Tensors replaced(Tensors values) const;

  Builder builder;

 private:
  Tensors replacements_;  // By the ids of the old values.
  std::vector<Diagnostic> refusals_;
};

}  // namespace torchport::ir
