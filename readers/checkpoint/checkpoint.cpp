#include "readers/checkpoint/checkpoint.h"

#include "readers/pickle/archive_pickle.h"

namespace torchport {

Datum saved_object(const ZipArchive& zip, Model& model) { return read_pickle(zip, "data.pkl", "data/", model); }

void read_checkpoint(const ModelFile& file, Model& model) { model.root = saved_object(*file.zip, model); }

}  // namespace torchport
