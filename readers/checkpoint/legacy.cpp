#include "readers/checkpoint/legacy.h"

#include "readers/mapped_file.h"
#include "readers/pickle/archive_pickle.h"
#include "readers/pickle/constructors.h"
#include "readers/text.h"

namespace torchport {
namespace {

// The storages follow the pickle, and only it tells how wide their elements are. So they are placed after they are
// used.
class PlacedLater : public Storage {
 public:
  explicit PlacedLater(const StorageId& id)
      : Storage((Size(id.count) * element_size(id.dtype)).constant()), width_(element_size(id.dtype)) {}

  void place(ByteReader& in, const Buffer& file) {
    const Bytes bytes = take_storage(in, file, width_);
    require(bytes.size() == size(), "the file is corrupted: a storage has {} bytes and not {}", bytes.size(), size());
    placed_ = storage_in(file, bytes);
  }
  const Storage& placed() const {
    require(placed_ != nullptr, "the file is corrupted: a storage is missing");
    return *placed_;
  }
  Buffer load() const override { return placed().load(); }
  void stream(const Sink& sink) const override { placed().stream(sink); }

 private:
  size_t width_;
  std::shared_ptr<const Storage> placed_;
};

Datum legacy_object(PickleContext context) {
  std::map<std::string, std::shared_ptr<PlacedLater>, std::less<>> storages;
  context.load_persistent = [&](const Datum& id) -> Datum {
    const std::vector<Datum>& parts = id.items("a persistent id", 2);
    if (parts[0].as<std::string_view>("a persistent id's kind") == "module")
      return parts[1];  // A class, and its source.
    const StorageId wanted = StorageId::of(id);
    std::shared_ptr<PlacedLater>& storage = storages[wanted.key];
    if (storage == nullptr) storage = std::make_shared<PlacedLater>(wanted);
    context.model.devices[storage.get()] = wanted.device;
    TensorData elements = storage_tensor(wanted.dtype, storage);
    if (parts.size() > 5 && !parts[5].is_none()) {
      const std::vector<Datum>& view = parts[5].items("a view of a storage", 3);
      elements = elements.slice(0, view[1].as<int64_t>("an offset"), view[2].as<int64_t>("a size"));
    }
    return context.model.heap.make(std::move(elements));
  };

  ByteReader in(context.file.bytes);
  for (int skipped = 0; skipped < 3; ++skipped) unpickle(in, context);  // The magic, a version, and the machine.
  const Datum object = unpickle(in, context);
  const Datum keys = unpickle(in, context);
  for (const Datum& key : keys.items("the list of storages")) {
    const auto found = storages.find(key.as<std::string_view>("a storage's key"));
    require(found != storages.end(), "the file is corrupted: it lists a storage that nothing uses");
    found->second->place(in, context.file);
  }
  for (const auto& [key, storage] : storages) storage->placed();
  return object;
}

}  // namespace

Bytes take_storage(ByteReader& in, const Buffer& file, size_t width) {
  const Buffer count = window(file, in.take(sizeof(uint64_t), "a storage's size"));
  return in.take(ByteReader(count.bytes).read<uint64_t>("a storage's size"), "a storage", width);
}

bool is_legacy(const ModelFile& file) {
  const std::string_view start = as_text(file.content.bytes).substr(0, 32);
  // The same number, as protocols from 2 and before 2 spell it.
  return contains(start, "\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20\x6a\xa8\x50\x19") ||
         contains(start, "L119547037146038801333356");
}

void read_legacy(const ModelFile& file, Model& model) { model.root = legacy_object({model, file.content}); }

Datum embedded_storage(const Buffer& file, Model& model) {
  return legacy_object({.model = model, .file = file, .is_embedded = true});
}

}  // namespace torchport
