#include "lowering/ir/passes/stack_loop_results.h"

#include <algorithm>

#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/passes/rewrite.h"
#include "lowering/ir/passes/symbols.h"

namespace torchport::ir {
namespace {

bool may_vary(const Size& size) { return std::ranges::any_of(symbols_in(size), is_data_dependent); }

class Stacker : public Rewriter {
 public:
  explicit Stacker(Graph& graph) : Rewriter(graph), uses_(count_uses(graph)) {
    for_each_node(graph.body, [&](const Node& node) {
      Shape sizes = sizes_in(node.op);
      for (const Tensor& result : node.results) sizes = joined(sizes, result.shape());
      for (const Size& size : sizes)
        for (const Size& symbol : symbols_in(size)) ++mentions_[symbol];
    });
  }

 private:
  // Whether all that happens to `before` is that one item, always of one shape, is appended to make `after`.
  bool only_grows(Tensor before, Tensor after) const {
    const auto* append = made_by<Concat>(after);
    if (append == nullptr || after.value()->producer->operands.size() != 2 ||
        operand_of(after).value() != before.value())
      return false;
    const Size length = before.size(append->axis);
    return uses_.at(before.value()) == 1 && uses_.at(after.value()) == 1 && length.kind() == Size::Kind::kSymbol &&
           mentions_.at(length) == 1 && std::ranges::none_of(operand_of(after, 1).shape(), may_vary);
  }

  void visit(const Node& node) override {
    if (node.op.as<Loop>() == nullptr) return copy(node);
    Node loop = node;
    Block& body = loop.blocks[0];
    std::vector<size_t> growing;
    for (auto i = std::ssize(node.results) - 1; i >= 0; --i) {
      if (!only_grows(body.parameters[i + 1], body.results[i + 1])) continue;
      growing.push_back(i);
      body.results.push_back(operand_of(body.results[i + 1], 1));
      // After no passes, a runtime knows only those sizes of an item that are numbers.
      TensorType stack{body.results.back().dtype(), {unknown_size()}};
      for (const Size& size : body.results.back().shape())
        stack.shape.push_back(size.is_constant() ? size : unknown_size());
      loop.results.push_back(builder.new_value(stack));
      loop.results.erase(loop.results.begin() + i);
      loop.operands.erase(loop.operands.begin() + i + 2);
      body.parameters.erase(body.parameters.begin() + i + 1);
      body.results.erase(body.results.begin() + i + 1);
    }
    loop.op = Loop{types_of(loop.results), std::ssize(growing) + node.op.as<Loop>()->stacked};
    copy(loop);
    const Tensors stacks = replaced({loop.results.end() - std::ssize(growing), loop.results.end()});
    for (size_t k = 0; k < growing.size(); ++k) join_items(node, growing[k], stacks[k]);
  }

  void join_items(const Node& loop, size_t index, Tensor stack) {
    const Tensor after = loop.blocks[0].results[index + 1];
    const int64_t axis = made_by<Concat>(after)->axis;
    const Tensor items = emit(Reshape{joined({stack.size(0)}, operand_of(after, 1).shape())}, {stack});
    const Tensor first = replaced({loop.operands[index + 2]})[0];
    replace({loop.results[index]}, {concat({first, flatten(move_axis(items, 0, axis), axis, axis + 1)}, axis)});
  }

  UseCounts uses_;
  std::unordered_map<Size, int64_t> mentions_;
};

}  // namespace

void stack_loop_results(Graph& graph) { Stacker(graph).run(); }

}  // namespace torchport::ir
