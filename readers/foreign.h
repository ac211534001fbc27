// Files that people take for a PyTorch model, and what to tell them.
#pragma once

#include "readers/model_file.h"

namespace torchport {

/// Refuses a file that no reader takes, and says what it is if that can be told.
[[noreturn]] void refuse_foreign(const ModelFile& file);

}  // namespace torchport
