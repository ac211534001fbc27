// Reads the `.pt2` archives of `torch.export.save`.
//
// A program is one JSON file with a flat graph, and has its weights beside it under their dotted names. Where those are
// has changed with almost every release. All of them become attributes of one root object, and each program a method of
// it: `forward`, or the program's own name if the archive has several, in which case its weights start with that too.
#pragma once

#include "readers/model_file.h"

namespace torchport::exported {

/// Of PyTorch 2.8 and later.
void read_archive(const ModelFile& file, Model& model);
/// Of 2.1 to 2.7, which has one program and no folders.
void read_flat_archive(const ModelFile& file, Model& model);

}  // namespace torchport::exported
