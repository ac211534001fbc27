// Maps positions in an archive's code back to the Python that it was made from.
//
// Beside each code file lies a pickle of ranges, `(offset, (source, start, end))`, each valid up to the next offset. A
// source is `(text, file, first line)`: the user's function if it was scripted, and a stack trace if it was traced.
// Newer files keep all text in one table of strings, and give indices into it instead.
#pragma once

#include <mutex>

#include "graph/location.h"
#include "graph/storage.h"
#include "readers/torchscript/lexer.h"

namespace torchport::torchscript {

class DebugRecords : public SourceMap {
 public:
  /// `load` gives the pickle, and is empty if there is none. It is called at most once, by the first `find`.
  DebugRecords(Source code, std::function<Buffer()> load);
  ~DebugRecords() override;
  SourceLine find(uint32_t position) const override;

 private:
  struct Table;

  Source code_;
  mutable std::mutex mutex_;
  mutable std::function<Buffer()> load_;
  mutable std::unique_ptr<const Table> table_;
};

}  // namespace torchport::torchscript
