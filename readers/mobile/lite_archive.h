// Reads the zip archive of the lite interpreter, a `.ptl` file.
//
// It is a whole TorchScript archive with `bytecode.pkl` added. The interpreter needs no source, though, so some people
// strip that to save space, and then the bytecode is read.
#pragma once

#include "readers/model_file.h"

namespace torchport::mobile {

void read_lite_archive(const ModelFile& file, Model& model);

}  // namespace torchport::mobile
