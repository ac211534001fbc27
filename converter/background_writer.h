// Writes to a file on a second thread, so that the kernel copies one block while the next is being made.
//
// Blocks are of one size, and so start at its multiples, which the kernel takes much faster than odd pieces. A file of
// less than a block needs no thread.
#pragma once

#include <future>

#include "graph/storage.h"

namespace torchport {

/// Its functions give false on a failure, which may be that of an earlier block, and then set `errno`.
class BackgroundWriter {
 public:
  explicit BackgroundWriter(int descriptor) : descriptor_(descriptor) {}

  [[nodiscard]] bool write(Bytes bytes);
  /// Returns when the kernel has everything.
  [[nodiscard]] bool flush();

 private:
  bool wait();

  int descriptor_;
  std::vector<uint8_t> filling_;
  std::vector<uint8_t> leaving_;
  std::future<int> error_;  // Of `leaving_`. It comes last, since destroying it waits for the thread.
};

}  // namespace torchport
