// Turns the nodes of one exported graph into an aten function.
//
// The graph is already flat SSA with named values, and its operators name their overloads and arguments. What is left
// to do is spelling: lists are built and unpacked by nodes, Python's arithmetic becomes TorchScript's, and each
// subgraph becomes a function of its own.
#pragma once

#include <unordered_map>

#include "graph/model.h"
#include "readers/emitter.h"
#include "readers/exported/provenance.h"
#include "readers/exported/schema.h"

namespace torchport::exported {

class GraphReader {
 public:
  /// Adds a function to the model, which `read_nodes` is to fill.
  GraphReader(const Json& graph, const std::string& name, Model& model, StackTraces& traces);

  aten::Function& function() { return function_; }
  Emitter& out() { return out_; }

  /// Adds a parameter for the value that the graph calls `name`, with its recorded type.
  aten::Operand add_parameter(std::string_view name, std::string_view shown_as);
  void bind(std::string_view name, const aten::Operand& value);
  void read_nodes();
  aten::Operand operand(const Variant& argument);
  aten::Operand value_named(std::string_view name) const;

 private:
  void read_node(const Json& node);
  void read_operator(std::string_view target, std::span<const Json> inputs, std::span<const Json> outputs);
  std::string_view read_subgraph(const Json& subgraph);
  Operands spread(const Variant& argument);
  aten::Operand list_of(Operands items);
  void record_type(std::string_view name, const aten::Operand& value);

  const Json& graph_;
  Model& model_;
  StackTraces& traces_;
  aten::Function& function_;
  Emitter out_;
  std::unordered_map<std::string_view, aten::Operand> values_;
  std::unordered_map<std::string_view, const Json*> tensor_types_;
  std::unordered_map<std::string_view, const Json*> sizes_;
};

/// The value that an argument names. Empty for a constant.
std::string_view name_of(const Variant& argument);

}  // namespace torchport::exported
