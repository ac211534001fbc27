// A file whose format is still to be told, or is being read.
#pragma once

#include <filesystem>

#include "readers/zip_archive.h"

namespace torchport {

struct ModelFile {
  Buffer content;
  std::optional<ZipArchive> zip;                // Set if the content is one.
  std::optional<std::filesystem::path> folder;  // Where the file is, if it is on disk.

  bool has_at(size_t offset, std::string_view magic) const {
    return offset <= content.bytes.size() && as_text(content.bytes).substr(offset).starts_with(magic);
  }
  bool has_entry(std::string_view name) const { return zip && zip->has(name); }

  /// The content as text, without a byte-order mark or white space at its start.
  std::string_view text() const {
    const std::string_view all = as_text(content.bytes).substr(has_at(0, "\xef\xbb\xbf") ? 3 : 0);
    return all.substr(std::min(all.find_first_not_of(" \t\r\n"), all.size()));
  }
};

}  // namespace torchport
