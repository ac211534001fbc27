#include "converter/operators.h"

#include "lowering/evaluator/registry.h"

namespace torchport {

std::vector<std::string> operator_names() {
  const Registry registry = standard_operators();
  const std::vector<std::string_view> names = registry.names();
  return {names.begin(), names.end()};
}

}  // namespace torchport
