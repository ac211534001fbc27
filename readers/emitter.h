// Appends nodes to an aten function, for the readers that work a graph out instead of finding one in the file.
#pragma once

#include "graph/aten.h"

namespace torchport {

using Operands = std::vector<aten::Operand>;

inline aten::Operand literal(Datum value) { return {value}; }
inline aten::Operand literal_text(std::string_view text) { return {Datum(text)}; }

class Emitter {
 public:
  explicit Emitter(aten::Function& function) : function_(function) {}

  /// Adds a node with one result, or with `count` of them. Refuses one that lacks the form that its kind must have.
  aten::Operand add(std::string_view op, Operands operands, aten::Type type = {});
  Operands add(aten::Node node, size_t count);
  /// Adds a parameter to the block being built.
  aten::Operand parameter(std::string_view name = "");
  /// Gives a value the name of the first variable to hold it.
  void name(const aten::Operand& operand, std::string_view name);
  /// Collects whatever `body` adds into a block, whose results are what it returns.
  aten::Block block(const std::function<Operands()>& body);
  /// Makes `body` the function's own, with the parameters that the function declares.
  void define(const std::function<aten::Operand(const Operands& parameters)>& body);

  // Of the nodes to come.
  Location location;
  std::string_view module;

 private:
  aten::Function& function_;
  aten::Block block_;
};

}  // namespace torchport
