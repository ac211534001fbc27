// The target IR: a typed dataflow graph with no mutation, no views and no Python left in it.
//
// Attributes and types may mention symbolic sizes. A symbol gets its value from the first place in scope where it is a
// whole size of a parameter or a result, or from an `as_size` node; `symbols_defined_by` states the rule.
#pragma once

#include "graph/datum.h"
#include "graph/location.h"
#include "lowering/ir/op.h"

namespace torchport::ir {

/// The part of the model that a node came from.
struct Origin {
  Location location;
  std::string_view module;  // As `layer1.0.conv2`.
  std::string_view op;      // As `aten::conv2d`.
};

/// A block may use any earlier value of the blocks around it.
struct Block {
  Tensors parameters;
  std::vector<const Node*> nodes;
  Tensors results;
};

struct Node {
  Op op;
  Tensors operands;
  Tensors results;
  std::vector<Block> blocks;
  Origin origin;
  size_t id = 0;
  size_t hash = 0;  // Of the operation and its operands.
};

struct Graph {
  Block body;
  std::vector<std::string> input_names;
  std::vector<std::string> output_names;
  std::vector<Condition> guards;     // On the inputs' sizes.
  std::vector<std::string> remarks;  // For the summary.
  std::vector<std::pair<std::string, std::string>> metadata;

  Heap heap;  // Owns every node and value that was ever made, so that a pass can keep some and drop others.
  int64_t symbol_count = 0;
  size_t id_count = 0;  // Nodes and values are numbered together, so that passes can keep their notes in vectors.
};

/// The operation that made `x`, if it is a `T`.
template <class T>
const T* made_by(Tensor x) {
  return x.value()->producer != nullptr ? x.value()->producer->op.as<T>() : nullptr;
}
/// An operand of the node that made `x`.
inline Tensor operand_of(Tensor x, size_t index = 0) { return x.value()->producer->operands[index]; }

/// Calls `visit` on each node in order, each before the nodes of its blocks.
void for_each_node(const Block& block, const std::function<void(const Node&)>& visit);

/// Calls `visit` for each use of a value: by a node, or with no `user` as the result of a block.
void for_each_use(const Block& block, const std::function<void(Tensor value, const Node* user)>& visit);

/// A way to learn a symbol at run time: as the size of `from` along `axis`, or without one as its only element.
struct SymbolSource {
  Size symbol;
  Tensor from;
  std::optional<int64_t> axis;
};
/// The symbols that these offer. The first offer in scope is the symbol's definition.
std::vector<SymbolSource> symbols_defined_by(Operands values);
std::vector<SymbolSource> symbols_defined_by(const Node& node);

/// An error that points at the Python line behind `origin`.
Error located(Error error, const Origin& origin);

}  // namespace torchport::ir
