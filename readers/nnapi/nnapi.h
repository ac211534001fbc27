// Reads models that were converted for Android's Neural Networks API.
//
// Such a model is TorchScript only on the outside: its `NnapiModule` passes a blob and a list of weights to native
// code. We give that module a `forward` that computes the blob with aten operators instead.
#pragma once

#include "readers/model_file.h"

namespace torchport::nnapi {

/// Does so for every `NnapiModule` in a TorchScript model.
void translate_modules(Model& model);

/// A blob that was saved by itself, and so has no weights beside it.
bool is_bare_blob(const ModelFile& file);
void read_bare_blob(const ModelFile& file, Model& model);

}  // namespace torchport::nnapi
