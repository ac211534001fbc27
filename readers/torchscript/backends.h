// TorchScript files that are only a wrapper round something compiled for another runtime.
#pragma once

#include "graph/model.h"

namespace torchport::torchscript {

/// Refuses such a model, by the name of what it holds. Its classes and pickles must have been read.
void refuse_compiled_backends(const Model& model);

}  // namespace torchport::torchscript
