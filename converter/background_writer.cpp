#include "converter/background_writer.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace torchport {
namespace {

constexpr size_t kBlockBytes = 1 << 20;

// Gives the number of the error, or 0.
int write_fully(int descriptor, Bytes bytes) {
  while (!bytes.empty()) {
    const ssize_t written = TEMP_FAILURE_RETRY(::write(descriptor, bytes.data(), bytes.size()));
    if (written < 0) return errno;
    bytes = bytes.subspan(written);
  }
  return 0;
}

}  // namespace

bool BackgroundWriter::write(Bytes bytes) {
  while (!bytes.empty()) {
    const Bytes part = bytes.first(std::min(bytes.size(), kBlockBytes - filling_.size()));
    filling_.reserve(kBlockBytes);
    filling_.insert(filling_.end(), part.begin(), part.end());
    bytes = bytes.subspan(part.size());
    if (filling_.size() < kBlockBytes) break;
    if (!wait()) return false;
    std::swap(filling_, leaving_);
    filling_.clear();
    error_ = std::async(write_fully, descriptor_, Bytes(leaving_));
  }
  return true;
}

bool BackgroundWriter::flush() {
  return wait() && (errno = write_fully(descriptor_, std::exchange(filling_, {}))) == 0;
}

bool BackgroundWriter::wait() { return !error_.valid() || (errno = error_.get()) == 0; }

}  // namespace torchport
