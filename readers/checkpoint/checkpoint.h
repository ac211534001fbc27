// Reads the files in which PyTorch saves Python objects. They hold weights, but no graph.
#pragma once

#include "readers/model_file.h"

namespace torchport {

/// What `torch.save` has written since PyTorch 1.6: a zip archive of one pickle and its storages.
void read_checkpoint(const ModelFile& file, Model& model);
Datum saved_object(const ZipArchive& zip, Model& model);

/// What Python's own `pickle.dump` writes.
bool is_pickle(const ModelFile& file);
void read_plain_pickle(const ModelFile& file, Model& model);

/// `torch.package`: a zip archive of pickles, with the Python source that they need.
void read_package(const ModelFile& file, Model& model);

/// The JSON index of a checkpoint that is split over the files beside it.
bool is_shard_index(const ModelFile& file);
void read_shards(const ModelFile& file, Model& model);

}  // namespace torchport
