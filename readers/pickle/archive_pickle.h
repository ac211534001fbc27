// Pickles whose tensors keep their bytes in other entries of the same zip archive.
#pragma once

#include "readers/pickle/pickle.h"
#include "readers/zip_archive.h"

namespace torchport {

/// Reads the pickle `entry`. The storage with key K is the entry `folder` + K + `suffix`, as in `data/0`.
Datum read_pickle(const ZipArchive& zip, std::string_view entry, std::string_view folder, Model& model,
                  std::string_view suffix = "");
/// The same unread, for a format that has persistent ids of its own as well.
PickleContext archive_context(const ZipArchive& zip, std::string_view entry, std::string_view folder, Model& model,
                              std::string_view suffix);

/// A persistent id `('storage', class, key, device, count, ...)`.
struct StorageId {
  DType dtype;
  std::string key;
  std::string device;
  int64_t count;

  static StorageId of(const Datum& id);
};

}  // namespace torchport
