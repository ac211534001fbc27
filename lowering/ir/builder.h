// Makes the nodes of the target IR.
//
// Every node goes through `add`, which runs its shape rule, so an ill-typed graph cannot exist. `add` also folds small
// constants, applies the operation's own simplifications and reuses an equal node. That keeps graphs small, and it is
// how the evaluator comes to know values that a trace spelled as tensor arithmetic.
//
// A builder is the thread's current one for as long as it lives, so a lowering never has to name it.
#pragma once

#include <unordered_map>

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// A block under construction.
struct Scope {
  Block block;
  std::vector<Condition> assumptions;  // To be checked when the block runs.
  const Scope* outer = nullptr;
  // The nodes that can be reused. Most passes never look for one, so they are indexed only on demand.
  mutable std::vector<const Node*> not_yet_indexed;
  mutable std::unordered_multimap<size_t, const Node*> nodes_by_hash;
  std::unordered_map<const Value*, Size> symbols_by_source;
};

class Builder {
 public:
  explicit Builder(Graph& graph);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  ~Builder();
  static Builder& current();

  Tensors add(const Op& op, Tensors operands, std::vector<Block> blocks = {});
  /// The same with no folding, simplifying or reuse.
  const Node& add_verbatim(const Op& op, Tensors operands, std::vector<Block> blocks = {});
  /// Puts a node of an earlier version of the graph in the current block, as it is.
  void keep(const Node& node);
  /// Lets `add` reuse such a node without putting it there, for a pass that knows what stands for its results.
  void offer(const Node& node);

  /// A value that no node makes: a block's parameter, or a stand-in whose contents must stay unknown.
  Tensor new_value(TensorType type);
  /// A symbol for a number that comes from data. Asking again about the same `source` gives the same symbol.
  Size new_symbol(Range range, std::optional<Tensor> source = std::nullopt);

  Scope& scope() { return *scope_; }
  bool is_at_top() const { return scope_ == &top_; }
  /// A scope inside the current one.
  Scope open(Tensors parameters = {}) const {
    return {.block = {.parameters = std::move(parameters)}, .outer = scope_};
  }
  /// Runs `build` with nodes going to `scope`, which may be entered again later.
  void within(Scope& scope, const std::function<void()>& build);
  /// `results`, made to depend on a check of what the current scope has assumed so far.
  Tensors checked(Tensors results);
  /// Ends a scope with its results, checked.
  Block close(Scope& scope, Tensors results);
  /// All three in one.
  Block block(Tensors parameters, const std::function<Tensors()>& build);

  Graph& graph;
  Origin origin;  // Of the nodes to come.
  /// What must hold for the model to run at all, as `unify` found outside of any run-time block.
  std::vector<Condition> requirements;

 private:
  const Node* find_equal(const Op& op, Operands operands, size_t hash) const;
  const Node& append(Node node, TensorTypes types);

  Builder* previous_;
  Scope top_;
  Scope* scope_ = &top_;
};

/// Whether `symbol` comes from data, not from the size of an input.
bool is_data_dependent(const Size& symbol);
/// Whether `new_symbol` made `symbol` when the graph already had `count` symbols, or later.
bool is_newer_than(const Size& symbol, int64_t count);

}  // namespace torchport::ir
