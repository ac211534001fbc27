// The zip archive that most PyTorch files are.
//
// PyTorch stores weights uncompressed, so an entry is a range of the mapped file and is never copied to be read. Its
// CRC is checked when it is first used, since opening a model must not cost a pass over the weights. Archives that were
// unpacked and zipped again read the same: with another root folder or none, with backslashes, and deflated.
#pragma once

#include <string>

#include "graph/model.h"

namespace torchport {

/// A handle: copies share the archive, and so do its storages. Names are relative to the root folder.
class ZipArchive {
 public:
  explicit ZipArchive(Buffer file);

  /// The folder that holds everything, with its slash. May be empty.
  const std::string& root() const;
  /// Every file, in the archive's order.
  std::vector<Model::Entry> entries() const;
  /// The names that start with `prefix`, sorted.
  std::vector<std::string_view> names(std::string_view prefix = "") const;
  bool has(std::string_view name) const;

  /// Gives the same object each time. Like `read`, it refuses a name that is missing.
  std::shared_ptr<const Storage> storage(std::string_view name) const;
  /// An entry to be parsed. All of those together may inflate to far less than weights may.
  Buffer read(std::string_view name) const;
  /// A short entry such as `version`, without the white space at its end. Empty if it is missing.
  std::string read_word(std::string_view name) const;

  /// Whether PyTorch wrote the storages on a big-endian machine.
  bool is_big_endian() const { return read_word("byteorder") == "big"; }
  /// The files under `folder`, which ends in a slash.
  std::vector<Model::Extra> extras(std::string_view folder) const;

 private:
  struct Contents;
  class Member;
  std::shared_ptr<Contents> contents_;
};

}  // namespace torchport
