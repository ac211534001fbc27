// Files that appear whole or not at all.
//
// Each is written as a file with no name, which the kernel discards however the process ends, and gets its name only
// when the whole group is complete. A model and its companions cannot be replaced in one step, so the model goes first
// and comes back last: whoever finds it also finds its own companions.
//
// Some file systems, such as NFS, have no nameless files. There a hidden name stands in, and if the process is killed
// the next run takes it over.
#pragma once

#include <list>

#include "converter/convert.h"
#include "graph/storage.h"

namespace torchport {

class OutputFiles {
 public:
  /// Refuses at once if `path` cannot be written. No file of the group may be one of the `inputs`.
  explicit OutputFiles(const std::filesystem::path& path, std::vector<std::filesystem::path> inputs = {});
  /// A group with no files, whose sinks throw `FirstByte`. It shows whether a writer would get that far.
  static OutputFiles rehearsal();
  struct FirstByte {};

  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;
  ~OutputFiles();

  const std::filesystem::path& path() const;
  Sink main();
  /// The name of a companion: the main file's, with `ending` in place of its extension.
  std::filesystem::path beside(std::string_view ending) const;
  Sink add(const std::filesystem::path& companion);
  /// Marks a companion that this output does not have, so that an earlier output's goes away with it.
  void omit(const std::filesystem::path& companion);

  /// Where what has been written for `name` can be read before it has that name. Empty if it is not in the group.
  std::filesystem::path preview(const std::filesystem::path& name);
  /// Gives the files their names.
  std::vector<Summary::File> commit();

  /// Is told how many bytes all the files have been given so far.
  std::function<void(uint64_t)> on_write;

 private:
  class File;

  OutputFiles();
  Sink sink_for(File& file);
  bool is_input(const std::filesystem::path& path) const;

  std::filesystem::path path_;  // Empty in a rehearsal.
  std::vector<std::filesystem::path> inputs_;
  std::list<File> files_;
  uint64_t written_ = 0;
  std::vector<std::filesystem::path> stale_;
};

}  // namespace torchport
