#include "graph/storage.h"

#include "graph/error.h"

namespace torchport {
namespace {

class Loaded : public Storage {
 public:
  explicit Loaded(Buffer buffer) : Storage(buffer.bytes.size()), buffer_(std::move(buffer)) {}
  Buffer load() const override { return buffer_; }

 private:
  Buffer buffer_;
};

class Computed : public Storage {
 public:
  Computed(size_t size, std::function<void(const Sink&)> produce) : Storage(size), produce_(std::move(produce)) {}

  void stream(const Sink& sink) const override { produce_(sink); }

  Buffer load() const override {
    std::vector<uint8_t> all;
    all.reserve(size());
    produce_([&](Bytes piece) { all.insert(all.end(), piece.begin(), piece.end()); });
    require(all.size() == size(), "a tensor of {} bytes came out with {}", size(), all.size());
    return Buffer::owning(std::move(all));
  }

 private:
  std::function<void(const Sink&)> produce_;
};

}  // namespace

Buffer Buffer::owning(std::vector<uint8_t> bytes) {
  const auto owner = std::make_shared<const std::vector<uint8_t>>(std::move(bytes));
  return {*owner, owner};
}

std::shared_ptr<const Storage> storage_of(Buffer buffer) { return std::make_shared<Loaded>(std::move(buffer)); }

std::shared_ptr<const Storage> computed_storage(size_t size, std::function<void(const Sink&)> produce) {
  return std::make_shared<Computed>(size, std::move(produce));
}

}  // namespace torchport
