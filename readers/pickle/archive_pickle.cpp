#include "readers/pickle/archive_pickle.h"

#include "graph/derived_tensors.h"
#include "readers/pickle/constructors.h"

namespace torchport {

StorageId StorageId::of(const Datum& id) {
  const std::vector<Datum>& parts = id.items("a storage's id", 5);
  const auto* number = parts[2].get_if<int64_t>();
  const auto* device = parts[3].get_if<std::string_view>();
  return {dtype_of_storage(parts[1]),
          number != nullptr ? std::to_string(*number) : std::string(parts[2].as<std::string_view>("a key")),
          device != nullptr ? std::string(*device) : "cpu", parts[4].as<int64_t>("a storage's size")};
}

PickleContext archive_context(const ZipArchive& zip, std::string_view entry, std::string_view folder, Model& model,
                              std::string_view suffix) {
  const bool is_big_endian = zip.is_big_endian();
  std::map<std::string, std::shared_ptr<const Storage>> storages;
  const auto load_storage = [=, &model](const Datum& id) mutable -> Datum {
    const StorageId wanted = StorageId::of(id);
    std::shared_ptr<const Storage>& storage = storages[wanted.key];
    if (storage == nullptr) {
      storage = zip.storage(fmt::format("{}{}{}", folder, wanted.key, suffix));
      if (is_big_endian) storage = byte_swapped(storage, wanted.dtype);
      model.devices[storage.get()] = wanted.device;
    }
    return model.heap.make(storage_tensor(wanted.dtype, storage));
  };
  return {model, zip.read(entry), load_storage, is_big_endian};
}

Datum read_pickle(const ZipArchive& zip, std::string_view entry, std::string_view folder, Model& model,
                  std::string_view suffix) {
  const PickleContext context = archive_context(zip, entry, folder, model, suffix);
  ByteReader in(context.file.bytes);
  return unpickle(in, context);
}

}  // namespace torchport
