// The variables of a function being compiled, each standing for the SSA value that it was last given.
//
// A branch or loop body must see the variables around it and yet leave them as they were. Copying the table for each
// would take quadratic time, so assignments are logged and undone instead.
#pragma once

#include <map>
#include <unordered_map>

#include "graph/aten.h"

namespace torchport::torchscript {

class Variables {
 public:
  using Assignments = std::map<std::string_view, aten::Operand>;

  std::optional<aten::Operand> find(std::string_view name) const;
  void assign(std::string_view name, aten::Operand value);
  /// Runs `body` and takes back its assignments. Gives the last value of each variable that it assigned.
  Assignments scope(const std::function<void()>& body);

 private:
  std::unordered_map<std::string_view, std::optional<aten::Operand>> values_;
  std::vector<std::pair<std::string_view, std::optional<aten::Operand>>> overwritten_;
};

}  // namespace torchport::torchscript
