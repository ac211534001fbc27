// Reads the zip archive that `torch.jit.save` has written since PyTorch 1.3.
//
// `data.pkl` is the module, as a tree of objects. Their classes are source code under `code/`, where a file's path is
// the start of the names that it defines. `constants.pkl` has the tensors that were baked into that code.
#pragma once

#include "readers/model_file.h"
#include "readers/torchscript/code.h"

namespace torchport::torchscript {

void read_archive(const ModelFile& file, Model& model);

/// The `.py` files under `folder`, which ends in a slash.
std::vector<CodeFile> code_files(const ZipArchive& zip, std::string_view folder);
/// One of them. `debug_entry` need not exist.
CodeFile code_file(const ZipArchive& zip, std::string_view entry, std::string qualifier, std::string debug_entry);
/// Sets the model's version and its extra files, which every generation of the archive keeps in the same way.
void read_common_entries(const ZipArchive& zip, Model& model);

}  // namespace torchport::torchscript
