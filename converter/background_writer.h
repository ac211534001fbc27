// Writes to a file on a second thread, so that the kernel copies one block while the next are being made.
//
// Blocks are of one size, and so start at its multiples, which the kernel takes much faster than odd pieces. A file of
// less than a block needs no thread.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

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
  using Block = std::vector<uint8_t>;

  bool wait_until_at_most(size_t queued);
  void drain(const std::stop_token& stop);

  int descriptor_;
  Block filling_;

  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Block> queue_;  // The first is being written.
  std::vector<Block> spare_;
  int error_ = 0;

  std::jthread thread_;  // It comes last, so that it ends before the others go.
};

}  // namespace torchport
