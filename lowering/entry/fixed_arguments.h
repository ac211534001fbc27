// Reads the values that `--set` gives.
#pragma once

#include "graph/aten.h"

namespace torchport {

/// `text` as a value of `type`, spelled as in Python but with no need for quotes, brackets or capitals.
Datum parse_fixed_argument(std::string_view name, const aten::Type& type, std::string_view text, Heap& heap);

}  // namespace torchport
