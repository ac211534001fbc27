// Zip archives for tests, written by libzip.
#pragma once

#include <zip.h>

#include <string>
#include <vector>

namespace torchport {

/// Names and contents.
using ZipEntries = std::vector<std::pair<std::string, std::string>>;

inline std::string zip_of(const ZipEntries& entries, zip_int32_t method = ZIP_CM_STORE) {
  zip_source_t* memory = zip_source_buffer_create(nullptr, 0, 0, nullptr);
  zip_source_keep(memory);
  zip_t* zip = zip_open_from_source(memory, ZIP_TRUNCATE, nullptr);
  for (const auto& [name, content] : entries) {
    zip_source_t* source = zip_source_buffer(zip, content.data(), content.size(), 0);
    const zip_int64_t index = zip_file_add(zip, name.c_str(), source, 0);
    if (index < 0) zip_source_free(source);
    else zip_set_file_compression(zip, index, method, 0);
  }
  if (zip_close(zip) != 0) zip_discard(zip);

  std::string bytes;
  if (zip_stat_t status; zip_source_stat(memory, &status) == 0 && zip_source_open(memory) == 0) {
    bytes.resize(status.size);
    zip_source_read(memory, bytes.data(), bytes.size());
    zip_source_close(memory);
  }
  zip_source_free(memory);
  return bytes;
}

}  // namespace torchport
