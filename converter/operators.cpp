#include "converter/operators.h"

#include <map>

#include "lowering/evaluator/registry.h"

namespace torchport {

std::vector<std::string> operator_names() {
  const Registry registry = standard_operators();
  const std::vector<std::string_view> names = registry.names();
  return {names.begin(), names.end()};
}

std::string_view tested_targets(std::string_view name) {
  static const std::map<std::string_view, std::string_view> measured{
#include "converter/operator_targets.inc"
  };
  return measured.contains(name) ? measured.at(name) : "";
}

}  // namespace torchport
