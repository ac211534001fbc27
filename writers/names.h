// Names the values of a legalized graph, for formats in which everything is found by one unique name.
//
// Inputs and outputs have the names that the user sees. The rest are named after the modules that they came from.
#pragma once

#include <unordered_map>

#include "lowering/ir/graph.h"

namespace torchport {

struct Weight {
  std::string name;
  TensorData data;
};

class Names {
 public:
  /// Refuses inputs and outputs that share a name.
  explicit Names(const ir::Graph& graph);
  /// As `layer1.conv/Conv`.
  static std::string for_node(std::string_view op, const ir::Origin& origin);

  /// `wanted`, or else a name like it that is not in use. From now on it is.
  std::string unique(const std::string& wanted);
  bool has(Tensor x) const { return names_.contains(x.value()); }
  const std::string& assign(Tensor x, std::string name) { return names_[x.value()] = std::move(name); }
  /// The name of `x`, which is a new one if it had none.
  const std::string& give(Tensor x, const std::string& wanted) { return has(x) ? of(x) : assign(x, unique(wanted)); }
  /// Gives each result its name if the block makes it and it is no earlier result. The others need a copy.
  void give_results(const ir::Block& block, const std::vector<std::string>& names);

  /// A constant becomes a weight when it is first asked about, once however many blocks have it.
  const std::string& of(Tensor x);
  const std::vector<Weight>& weights() const { return weights_; }

 private:
  struct OpHash {
    size_t operator()(const ir::Op& op) const { return op.hash(); }
  };

  void reserve(const std::string& name);

  std::unordered_map<std::string, int64_t> counts_;  // Every name in use, and how often it was wanted again.
  std::unordered_map<const ir::Value*, std::string> names_;
  std::unordered_map<ir::Op, std::string, OpHash> weight_names_;
  std::vector<Weight> weights_;
};

}  // namespace torchport
