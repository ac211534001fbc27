// Remembers how an output was made, so that a later run can tell that it is up to date.
//
// A stamp is a small file under OUT_DIR/.torchport. It is written after its output, so an output without one is only
// made again. Each has a file of its own because shards on many machines may share the folder.
#pragma once

#include "converter/convert.h"

namespace torchport {

class Stamp {
 public:
  /// Looks at the model now, so that a change to it during the conversion shows next time.
  Stamp(const ConvertOptions& options, std::filesystem::path path);

  /// What the earlier conversion said, if its model, options and program were the same and its files are untouched.
  std::optional<Summary> earlier_summary() const;
  void write(Summary summary) const;

 private:
  std::filesystem::path path_;
  std::filesystem::path output_folder_;
  std::string fingerprint_;
};

}  // namespace torchport
