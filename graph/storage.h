// Bytes that are fetched only when someone needs them.
//
// Weights are most of a model and are rarely looked at: they go from one file to another. So a tensor holds a promise
// of bytes, which may be a range of the mapped input, an entry still to be inflated, or a recipe such as "this weight
// times that scale". Nothing is kept after use, so memory does not grow with the model.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

namespace torchport {

using Bytes = std::span<const uint8_t>;
/// Takes a stream of bytes, piece by piece.
using Sink = std::function<void(Bytes)>;

inline std::string_view as_text(Bytes bytes) { return {reinterpret_cast<const char*>(bytes.data()), bytes.size()}; }
inline Bytes as_bytes(std::string_view text) { return {reinterpret_cast<const uint8_t*>(text.data()), text.size()}; }

/// Bytes, and whatever keeps them in memory.
struct Buffer {
  Bytes bytes;
  std::shared_ptr<const void> owner;

  static Buffer owning(std::vector<uint8_t> bytes);
};

class Storage {
 public:
  explicit Storage(size_t size) : size_(size) {}
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  virtual ~Storage() = default;

  size_t size() const { return size_; }
  /// All of the bytes at once. Refuses if they turn out to be damaged.
  virtual Buffer load() const = 0;
  /// The same bytes in order. An override saves memory by giving smaller pieces, which never split an element.
  virtual void stream(const Sink& sink) const { sink(load().bytes); }

 private:
  size_t size_;
};

std::shared_ptr<const Storage> storage_of(Buffer buffer);
/// A recipe: `produce` gives `size` bytes to its sink, and runs again each time that they are wanted.
std::shared_ptr<const Storage> computed_storage(size_t size, std::function<void(const Sink&)> produce);

}  // namespace torchport
