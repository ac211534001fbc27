// Reads the flatbuffer that replaced the lite interpreter's zip archive. Its layout is in module.fbs.
//
// Every value is a row of one table, and refers to earlier rows by index; functions are values too. The usual ways to
// save one include the TorchScript source, and the bytecode is read only where that is missing.
#pragma once

#include "readers/model_file.h"

namespace torchport::mobile {

void read_flatbuffer(const ModelFile& file, Model& model);

}  // namespace torchport::mobile
