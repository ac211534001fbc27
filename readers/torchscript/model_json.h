// Reads the TorchScript archives of PyTorch 1.0 to 1.2.
//
// They have no classes for modules. `model.json` lists the tensors and the tree of modules, and each module names an
// entry that holds its methods. It is the JSON form of a protobuf, so 64-bit numbers are strings and defaults are
// absent.
#pragma once

#include "readers/model_file.h"

namespace torchport::torchscript {

void read_model_json(const ModelFile& file, Model& model);

}  // namespace torchport::torchscript
