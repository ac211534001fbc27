#include "lowering/ir/passes/optimize.h"

#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/control.h"
#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

class Simplifier : public Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const Node& node) override {
    const Tensors operands = replaced(node.operands);
    if (node.blocks.empty()) return replace(node.results, builder.add(node.op, operands));
    if (node.op.as<If>() == nullptr || !known_number(operands[0])) return copy(node);
    const Block& taken = node.blocks[known_number(operands[0]) == 1.0 ? 0 : 1];
    visit_all(taken);
    replace(node.results, replaced(taken.results));
  }
};

}  // namespace

void simplify(Graph& graph) { Simplifier(graph).run(); }

void optimize(Graph& graph) {
  simplify(graph);
  remove_dead_code(graph);
  cancel_reshapes(graph);
  remove_dead_code(graph);
  split_layers(graph);
  remove_dead_code(graph);
  fold_weights(graph);
  fold_batch_norms(graph);
  group_slices(graph);
  remove_dead_code(graph);
}

}  // namespace torchport::ir
