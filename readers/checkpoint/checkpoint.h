// Reads what `torch.save` has written since PyTorch 1.6: a zip archive of one pickle and its storages.
#pragma once

#include "readers/model_file.h"

namespace torchport {

Datum saved_object(const ZipArchive& zip, Model& model);
void read_checkpoint(const ModelFile& file, Model& model);

}  // namespace torchport
