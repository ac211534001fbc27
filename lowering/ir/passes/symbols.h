// Where each symbolic size gets its value, for a pass that walks the graph in order.
#pragma once

#include <unordered_map>

#include "lowering/ir/graph.h"

namespace torchport::ir {

class SymbolTable {
 public:
  /// Takes the offers for symbols that have no definition yet.
  void define(const std::vector<SymbolSource>& offers);
  const SymbolSource* find(const Size& symbol) const;
  /// Runs `walk` with the block's parameters defined, and then forgets whatever the block defined.
  void within(const Block& block, const std::function<void()>& walk);

 private:
  std::unordered_map<Size, SymbolSource> sources_;
  std::vector<Size> in_order_;
};

/// The sizes that are attributes of `op`.
Shape sizes_in(const Op& op);

}  // namespace torchport::ir
