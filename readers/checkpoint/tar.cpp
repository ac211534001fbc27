// The tar form has three members that matter. `storages` and `tensors` each hold a pickled count and that many records,
// which are a pickled tuple and some raw numbers. `pickle` is the object, whose persistent ids are the records' keys.
#include "readers/checkpoint/legacy.h"
#include "readers/mapped_file.h"
#include "readers/pickle/constructors.h"
#include "readers/text.h"

namespace torchport {
namespace {

constexpr size_t kBlockBytes = 512;

std::optional<Bytes> find_member(Bytes archive, std::string_view wanted) {
  ByteReader in(archive);
  while (in.rest().size() >= kBlockBytes) {
    const std::string_view header = as_text(in.take(kBlockBytes, "a tar header"));
    const auto size = number_from<uint64_t>(header.substr(124, 11), 8);
    if (!size) break;
    const Bytes content = in.take(*size, "a tar member");
    if (header.substr(0, header.find('\0')) == wanted) return content;
    in.take(-*size % kBlockBytes, "a tar member");
  }
  return std::nullopt;
}

class TarReader {
 public:
  TarReader(const Buffer& file, Model& model) : context_{model, file} {}

  Datum read() {
    read_storages();
    read_tensors();
    context_.load_persistent = [&](const Datum& id) -> Datum {
      if (id.get_if<Sequence*>()) return id.items("a persistent id", 1)[0];  // A class, and its source.
      return &known(number_from<int64_t>(id.as<std::string_view>("a persistent id")).value_or(-1));
    };
    ByteReader in = member("pickle");
    return unpickle(in, context_);
  }

 private:
  ByteReader member(std::string_view name) const {
    const std::optional<Bytes> content = find_member(context_.file.bytes, name);
    require(content.has_value(), "the file is truncated or corrupted: it has no member `{}`", name);
    return ByteReader(*content);
  }

  const TensorData& known(const Datum& key) const {
    const auto found = by_key_.find(key.as<int64_t>("a key"));
    require(found != by_key_.end(), "the file is corrupted: a tensor or a storage is missing");
    return *found->second;
  }

  void define(const Datum& key, TensorData tensor) {
    by_key_[key.as<int64_t>("a key")] = context_.model.heap.make(std::move(tensor));
  }

  int64_t read_count(ByteReader& in) { return unpickle(in, context_).as<int64_t>("a count of records"); }
  std::vector<Datum> read_record(ByteReader& in) { return unpickle(in, context_).items("a record", 3); }

  void read_storages() {
    ByteReader in = member("storages");
    for (int64_t left = read_count(in); left > 0; --left) {
      const std::vector<Datum> record = read_record(in);  // Key, device, class.
      const DType dtype = dtype_of_storage(record[2]);
      const Bytes bytes = take_storage(in, context_.file, element_size(dtype));
      define(record[0], storage_tensor(dtype, storage_in(context_.file, bytes)));
    }
    const Datum views = unpickle(in, context_);
    for (const Datum& view : views.items("the views of storages")) {
      const std::vector<Datum>& parts = view.items("a view of a storage", 4);  // Key, its storage's, offset, count.
      define(parts[0], known(parts[1]).slice(0, parts[2].as<int64_t>("an offset"), parts[3].as<int64_t>("a size")));
    }
  }

  void read_tensors() {
    ByteReader in = member("tensors");
    for (int64_t left = read_count(in); left > 0; --left) {
      const std::vector<Datum> record = read_record(in);                     // Key, its storage's, class.
      const auto rank = static_cast<uint32_t>(in.read<uint64_t>("a rank"));  // Some machines leave noise above it.
      const Ints shape = in.read_many<int64_t>(rank, "a tensor's sizes");
      const Ints strides = in.read_many<int64_t>(rank, "a tensor's strides");
      const auto offset = in.read<int64_t>("a tensor's offset");
      // There were no scalars then: a tensor without axes was empty.
      if (rank == 0) define(record[0], storage_tensor(dtype_of_storage(record[2]), storage_of({})));
      else define(record[0], view_of(known(record[1]), shape, strides, offset));
    }
  }

  PickleContext context_;
  std::map<int64_t, const TensorData*> by_key_;
};

}  // namespace

bool is_tar_checkpoint(const ModelFile& file) {
  return file.has_at(257, "ustar") && find_member(file.content.bytes, "pickle");
}

void read_tar_checkpoint(const ModelFile& file, Model& model) { model.root = TarReader(file.content, model).read(); }

}  // namespace torchport
