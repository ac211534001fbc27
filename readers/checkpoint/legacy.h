// Reads what `torch.save` wrote before it wrote zip archives.
#pragma once

#include "readers/byte_reader.h"
#include "readers/model_file.h"

namespace torchport {

/// Up to PyTorch 1.5, and still on request: five pickles in a row, and then the storages.
bool is_legacy(const ModelFile& file);
void read_legacy(const ModelFile& file, Model& model);
/// Python's own `pickle.dump` embeds such a file for each storage.
Datum embedded_storage(const Buffer& file, Model& model);

/// The first releases: a tar archive of the storages, the tensors and a pickle.
bool is_tar_checkpoint(const ModelFile& file);
void read_tar_checkpoint(const ModelFile& file, Model& model);

/// Both keep a storage as a count, and then that many elements of `width` bytes.
Bytes take_storage(ByteReader& in, const Buffer& file, size_t width);

}  // namespace torchport
