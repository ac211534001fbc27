#include "lowering/ir/passes/dead_code.h"

#include <algorithm>

#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/rewrite.h"
#include "lowering/ir/passes/symbols.h"

namespace torchport::ir {
namespace {

// A block checks its assumptions on its first result. This is the condition, which outlives that result.
std::optional<Tensor> checked_by(const Block& block) {
  if (block.results.empty() || made_by<Check>(block.results[0]) == nullptr) return std::nullopt;
  return operand_of(block.results[0], 1);
}

// Which nodes and values are needed. Both go by their ids.
class Liveness {
 public:
  Liveness(const Graph& graph, const Tensors& roots) : last_need_(graph.id_count), is_live_(graph.id_count) {
    link(graph.body);
    std::vector<size_t> pending;
    for (const Tensor& root : roots) pending.push_back(root.value()->id);
    while (!pending.empty()) {
      const size_t next = pending.back();
      pending.pop_back();
      if (is_live_[next]) continue;
      is_live_[next] = true;
      for (size_t at = last_need_[next]; at != 0; at = needs_[at].earlier) pending.push_back(needs_[at].needed);
    }
  }

  /// Whatever was made after the search was made because it is needed.
  bool has(const auto* node_or_value) const {
    return node_or_value->id >= is_live_.size() || is_live_[node_or_value->id];
  }

 private:
  // What each node or value needs is a list, and all of the lists share one vector.
  struct Need {
    size_t needed = 0;
    size_t earlier = 0;
  };

  void need(const auto* user, const auto* used) {
    needs_.push_back({used->id, std::exchange(last_need_[user->id], needs_.size())});
  }

  void link(const Block& block) {
    symbols_.within(block, [&] {
      for (const Tensor& parameter : block.parameters) link(parameter.value(), parameter.shape());
      for (const Node* node : block.nodes) link(*node);
    });
  }

  void link(const Node& node) {
    for (const Block& block : node.blocks) {
      link(block);
      if (const std::optional<Tensor> condition = checked_by(block)) link(&node, *condition);
    }
    link(&node, sizes_in(node.op));
    if (const auto* named = node.op.as<AsSize>(); named != nullptr && symbols_.find(named->symbol) == nullptr)
      namers_[named->symbol] = &node;
    symbols_.define(symbols_defined_by(node));

    const bool is_loop = node.op.as<Loop>() != nullptr;
    for (const Tensor& operand : std::span(node.operands).first(is_loop ? 2 : node.operands.size()))
      link(&node, operand);
    if (is_loop) link(&node, node.blocks[0].results[0]);
    for (size_t i = 0; i < node.results.size(); ++i) {
      const Value* result = node.results[i].value();
      need(result, &node);
      link(result, result->type.shape);
      for (const Block& block : node.blocks) link(result, block.results[is_loop ? i + 1 : i]);
      if (!is_loop || i + 2 >= node.operands.size()) continue;
      link(result, node.operands[i + 2]);
      link(node.blocks[0].parameters[i + 1].value(), node.results[i]);
    }
  }

  void link(const auto* user, Tensor used) { need(user, used.value()); }

  void link(const auto* user, const Shape& sizes) {
    for (const Size& size : sizes) {
      if (size.is_constant()) continue;
      const auto [mentioned, is_new] = symbols_in_.try_emplace(size);
      if (is_new) mentioned->second = symbols_in(size);
      for (const Size& symbol : mentioned->second) {
        const SymbolSource* source = symbols_.find(symbol);
        if (source != nullptr && source->axis) link(user, source->from);
        else if (source != nullptr) need(user, namers_.at(symbol));
      }
    }
  }

  SymbolTable symbols_;
  std::unordered_map<Size, Shape> symbols_in_;
  std::unordered_map<Size, const Node*> namers_;  // The `as_size` nodes.
  std::vector<Need> needs_{Need()};               // Place 0 ends a list.
  std::vector<size_t> last_need_;
  std::vector<bool> is_live_;
};

class Sweeper : public Rewriter {
 public:
  explicit Sweeper(Graph& graph) : Rewriter(graph), live_(graph, graph.body.results) {}

 private:
  void visit(const Node& node) override {
    if (!live_.has(&node)) return;
    if (node.blocks.empty()) return copy(node);

    // After the first `fixed` of them, the values go with the node's results.
    const auto without_dead = [&](const Tensors& values, size_t fixed) {
      Tensors kept;
      for (size_t i = 0; i < values.size(); ++i)
        if (i < fixed || live_.has(node.results[i - fixed].value())) kept.push_back(values[i]);
      return kept;
    };
    const bool is_loop = node.op.as<Loop>() != nullptr;
    Node lean = node;
    lean.results = without_dead(node.results, 0);
    lean.operands = without_dead(node.operands, 2);
    for (Block& block : lean.blocks) {
      const std::optional<Tensor> condition = checked_by(block);
      block.parameters = without_dead(block.parameters, 1);
      block.results = without_dead(block.results, is_loop ? 1 : 0);
      if (!is_loop && condition && !live_.has(node.results[0].value())) check_again(block, *condition);
    }
    const TensorTypes types = types_of(lean.results);
    lean.op = is_loop ? Op(Loop{types, std::ssize(types) + 2 - std::ssize(lean.operands)}) : Op(If{types});
    copy(lean);
  }

  void check_again(Block& block, Tensor condition) {
    Scope aside = builder.open();
    builder.within(aside,
                   [&] { block.nodes.push_back(&builder.add_verbatim(Check{}, {block.results[0], condition})); });
    block.results[0] = block.nodes.back()->results[0];
  }

  Liveness live_;
};

}  // namespace

void remove_dead_code(Graph& graph) { Sweeper(graph).run(); }

std::vector<bool> live_inputs(const Graph& graph, const Tensors& values) {
  const Liveness live(graph, values);
  std::vector<bool> inputs;
  for (const Tensor& parameter : graph.body.parameters) inputs.push_back(live.has(parameter.value()));
  return inputs;
}

}  // namespace torchport::ir
