// Where paths of a program meet at run time.
//
// A path is run in a block of its own, and its writes to memory are taken back. A join finds a pattern for each value
// that the paths give and for each cell that any of them wrote. The leaves of those are what the IR carries.
#pragma once

#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/pattern.h"
#include "lowering/ir/builder.h"

namespace torchport {

/// How a path ended.
struct Outcome {
  std::vector<Value> values;
  Snapshot changes;
  std::unique_ptr<ir::Scope> scope;  // Null if its nodes are in the current block.
};

using Path = std::function<std::vector<Value>()>;

/// Runs a path in a new block.
Outcome try_path(const Boundary& boundary, const Path& path);

class Join {
 public:
  explicit Join(const Boundary& boundary) : boundary_(boundary) {}

  /// Widens to cover both. Gives whether that changed anything.
  bool cover(Outcome& a, Outcome& b);
  /// Runs `pass` on ever wider values, starting from `start`, until the join covers what it gives too.
  /// The outcome's block has the leaves as its parameters.
  Outcome settle(Outcome& start, const std::function<std::vector<Value>(std::vector<Value>)>& pass);

  std::vector<Leaf> leaves() const;
  ir::TensorTypes leaf_types() const;
  Tensors pack(Outcome& outcome);
  /// Sets the cells, and gives the values.
  std::vector<Value> unpack(std::span<const Tensor> leaves) const;
  bool has_mismatch() const;

 private:
  /// Visits each pattern with its value, while memory and the builder are as `outcome` left them.
  void revisit(Outcome& outcome, const std::function<void(Pattern&, const Value&)>& visit);

  Boundary boundary_;
  std::vector<Pattern> values_;
  std::vector<std::pair<Cell*, Pattern>> cells_;
  std::unordered_set<const Cell*> known_cells_;
};

/// Ends two paths in an `If`, and gives their merged values.
std::vector<Value> join_branches(const Condition& condition, const Boundary& boundary, Outcome& then,
                                 Outcome& otherwise);

}  // namespace torchport
