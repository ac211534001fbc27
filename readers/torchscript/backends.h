// TorchScript files that are only a wrapper round something compiled for another runtime.
#pragma once

#include "graph/model.h"

namespace torchport::torchscript {

/// Refuses such a model, by the name of what it holds. It goes by the classes and pickles read so far.
void refuse_compiled_backends(const Model& model);
void refuse_compiled_backends(const aten::Class& declared);

}  // namespace torchport::torchscript
