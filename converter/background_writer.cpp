#include "converter/background_writer.h"

#include <unistd.h>

#include <cerrno>
#include <utility>

namespace torchport {
namespace {

constexpr size_t kBlockBytes = 1 << 20;
constexpr size_t kMostQueued = 12;  // Weights come in bursts, between which a CRC is checked.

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
    if (!wait_until_at_most(kMostQueued - 1)) return false;
    if (!thread_.joinable()) thread_ = std::jthread([this](const std::stop_token& stop) { drain(stop); });
    const std::scoped_lock lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    queue_.push_back(std::exchange(filling_, std::move(spare_.back())));
    spare_.pop_back();
    changed_.notify_all();
  }
  return true;
}

bool BackgroundWriter::flush() {
  if (!wait_until_at_most(0)) return false;
  thread_ = {};  // Or it could be the one to get a signal that the caller has put off.
  return (errno = write_fully(descriptor_, std::exchange(filling_, {}))) == 0;
}

bool BackgroundWriter::wait_until_at_most(size_t queued) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return queue_.size() <= queued || error_ != 0; });
  return (errno = error_) == 0;
}

void BackgroundWriter::drain(const std::stop_token& stop) {
  std::unique_lock lock(mutex_);
  while (error_ == 0 && changed_.wait(lock, stop, [&] { return !queue_.empty(); })) {
    const Bytes block = queue_.front();
    lock.unlock();
    const int error = write_fully(descriptor_, block);
    lock.lock();
    error_ = error;
    spare_.emplace_back(std::move(queue_.front())).clear();
    queue_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace torchport
