#include "converter/version.h"

namespace torchport {

std::string_view version() { return TORCHPORT_VERSION; }

}  // namespace torchport
