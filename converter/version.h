// The release of torchport, which every output records.
#pragma once

#include <string_view>

namespace torchport {

std::string_view version();

}  // namespace torchport
