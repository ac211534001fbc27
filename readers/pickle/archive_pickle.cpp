#include "readers/pickle/archive_pickle.h"

#include "graph/derived_tensors.h"
#include "readers/pickle/constructors.h"

namespace torchport {

StorageId StorageId::of(const Datum& id) {
  const std::vector<Datum>& parts = id.items("a storage's id", 5);
  const std::string_view type = parts[1].as<Instance*>("a storage's class")->class_name;
  const std::optional<DType> dtype = dtype_of_class(type);
  require(dtype.has_value(), "storages of class `{}` are not supported", type);
  const auto* number = parts[2].get_if<int64_t>();
  return {*dtype, number != nullptr ? std::to_string(*number) : std::string(parts[2].as<std::string_view>("a key")),
          parts[4].as<int64_t>("a storage's size")};
}

Datum read_pickle(const ZipArchive& zip, std::string_view entry, std::string_view folder, Model& model,
                  std::string_view suffix) {
  PickleContext context{model, zip.read(entry), nullptr, zip.is_big_endian()};
  std::map<std::string, std::shared_ptr<const Storage>> storages;
  context.load_persistent = [&](const Datum& id) -> Datum {
    const StorageId wanted = StorageId::of(id);
    std::shared_ptr<const Storage>& storage = storages[wanted.key];
    if (storage == nullptr) {
      storage = zip.storage(fmt::format("{}{}{}", folder, wanted.key, suffix));
      if (context.is_big_endian) storage = byte_swapped(storage, wanted.dtype);
    }
    const auto count = static_cast<int64_t>(storage->size()) / element_size(wanted.dtype);
    return model.heap.make(TensorData::contiguous(wanted.dtype, {count}, storage));
  };
  ByteReader in(context.file.bytes);
  return unpickle(in, context);
}

}  // namespace torchport
