#include "readers/checkpoint/checkpoint.h"

#include <algorithm>

#include "graph/weights.h"
#include "readers/json.h"
#include "readers/mapped_file.h"
#include "readers/pickle/archive_pickle.h"
#include "readers/read_model.h"
#include "readers/text.h"

namespace torchport {
namespace {

// An object that packs itself is the id `('reduce_package', number, function, arguments)`, and later only the first
// two.
Datum unpack_object(const std::vector<Datum>& id, const ZipArchive& zip, Model& model) {
  require(id.size() == 4, "the package is corrupted: an object is used before it is defined");
  Instance call{id[2].as<Instance*>("a packaged function")->class_name, id[3].items("its arguments")};
  if (!call.class_name.ends_with(".unpackage_script_module") || call.arguments.empty()) return model.heap.make(call);
  const auto number = call.arguments[0].as<std::string_view>("a scripted module's number");
  return read_pickle(zip, fmt::format(".data/ts_code/{}/data.pkl", number), ".data/", model);
}

Datum read_packaged_pickle(const ZipArchive& zip, std::string_view entry, Model& model) {
  PickleContext context = archive_context(zip, entry, ".data/", model, ".storage");
  std::map<int64_t, Datum> objects;
  context.load_persistent = [&, load_storage = context.load_persistent](const Datum& id) {
    const std::vector<Datum>& parts = id.items("a persistent id", 2);
    if (parts[0].as<std::string_view>("a persistent id's kind") != "reduce_package") return load_storage(id);
    const auto [object, is_new] = objects.try_emplace(parts[1].as<int64_t>("a packaged object's number"));
    if (is_new) object->second = unpack_object(parts, zip, model);
    return object->second;
  };
  ByteReader in(context.file.bytes);
  return unpickle(in, context);
}

bool has_pickle_header(Bytes bytes) { return bytes.size() > 2 && bytes[0] == 0x80 && bytes[1] >= 2 && bytes[1] <= 5; }

using TensorsByName = std::map<std::string, const TensorData*>;

// A shard is read without its folder, so it cannot be an index itself.
TensorsByName read_shard(const std::filesystem::path& folder, const std::filesystem::path& name, Model& model) {
  require(name.is_relative() && std::ranges::count(name, "..") == 0, "shard `{}` is outside the index's folder",
          name.string());
  try {
    const Model& shard = *model.heap.make(read_model(map_file(folder / name)));
    model.pickled_globals.insert(shard.pickled_globals.begin(), shard.pickled_globals.end());
    model.devices.insert(shard.devices.begin(), shard.devices.end());
    TensorsByName tensors;
    for (const auto& [path, tensor] : named_tensors(shard)) tensors[path] = tensor;
    return tensors;
  } catch (Error& error) {
    throw error.note("in shard `{}`, which must be beside the index", name.string());
  }
}

}  // namespace

Datum saved_object(const ZipArchive& zip, Model& model) { return read_pickle(zip, "data.pkl", "data/", model); }

void read_checkpoint(const ModelFile& file, Model& model) { model.root = saved_object(*file.zip, model); }

bool is_pickle(const ModelFile& file) {
  // Before protocol 2 there is no header, but a pickle of weights opens a container or names a function.
  const std::string_view text = as_text(file.content.bytes);
  const bool opens_container = text.starts_with("(d") || text.starts_with("(l") || text.starts_with("(c") ||
                               text.starts_with("}q") || text.starts_with("]q");
  const bool names_function = text.starts_with('c') && !contains(text.substr(0, text.find('\n')), " ");
  return has_pickle_header(file.content.bytes) || ((opens_container || names_function) && text.ends_with('.'));
}

void read_plain_pickle(const ModelFile& file, Model& model) { model.root = unpickle(file.content, model); }

void read_package(const ModelFile& file, Model& model) {
  Mapping* pickles = model.heap.make(Mapping());
  for (const std::string_view entry : file.zip->names())
    if (!entry.starts_with(".data/") && has_pickle_header(file.zip->read(entry).bytes))
      pickles->items.emplace_back(model.heap.text(std::string(entry)), read_packaged_pickle(*file.zip, entry, model));
  model.root = pickles->items.size() == 1 ? pickles->items[0].second : pickles;
}

bool is_shard_index(const ModelFile& file) {
  return file.text().starts_with('{') && contains(file.text(), "\"weight_map\"");
}

void read_shards(const ModelFile& file, Model& model) {
  require(file.folder.has_value(), "an index of shards can only be read from the folder that has them");
  const Json index = Json::parse(file.text());
  std::map<std::filesystem::path, TensorsByName> shards;
  Mapping* weights = model.heap.make(Mapping());
  for (const Json& row : index["weight_map"].items()) {
    const auto [shard, is_new] = shards.try_emplace(std::filesystem::path(row.text()).lexically_normal());
    if (is_new) shard->second = read_shard(*file.folder, shard->first, model);
    const std::string name = Json::unescape(row.key());
    require(shard->second.contains(name), "shard `{}` lacks `{}`", row.text(), name);
    weights->items.emplace_back(model.heap.text(name), shard->second.at(name));
  }
  model.root = weights;
}

}  // namespace torchport
