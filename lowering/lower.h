// From a model's aten graph to the target IR, by running it on inputs of which only the types are known.
#pragma once

#include "graph/model.h"
#include "lowering/ir/graph.h"

namespace torchport {

class Registry;

struct LoweringOptions {
  struct Input {
    std::string name;  // Empty to take the next argument.
    TensorType type;
  };

  std::string method;  // Empty for `forward`, or the only method.
  std::vector<Input> inputs;
  std::vector<std::pair<std::string, std::string>> fixed;  // Arguments that are not tensors, and their values as typed.
  std::vector<std::string> output_names;
  std::vector<std::string> also_outputs;                // Submodules, or inputs that the model writes to.
  std::vector<std::string> kept_operators;              // Of the user's own, to be written as nodes for a plug-in.
  void (*define_operators)(Registry& lower) = nullptr;  // Beside the standard ones.
};

struct Lowered {
  /// Not yet optimized. It points into the model, which must outlive it.
  ir::Graph graph;
  /// The saved value of each input that is state. These inputs are the last, as are their `.next` outputs.
  std::vector<std::pair<std::string, TensorData>> state;
};

/// The function that `LoweringOptions::method` names.
const aten::Function& find_entry(const Model& model, const std::string& wanted);

/// Refuses with everything that blocks the model.
Lowered lower_model(const Model& model, const LoweringOptions& options);

}  // namespace torchport
