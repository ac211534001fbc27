// What converts, as the registry itself has it.
#pragma once

#include <string>
#include <vector>

namespace torchport {

/// In alphabetical order, as `aten::add`. Their in-place, `out=` and `_copy` variants convert too.
std::vector<std::string> operator_names();

}  // namespace torchport
