#include "readers/exported/archive.h"

#include "graph/derived_tensors.h"
#include "readers/checkpoint/checkpoint.h"
#include "readers/exported/program.h"
#include "readers/exported/schema.h"
#include "readers/pickle/pickle.h"

namespace torchport::exported {
namespace {

Buffer from_base64(std::string_view text) {
  constexpr std::string_view kDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::vector<uint8_t> bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char letter : text.substr(0, text.find('='))) {
    bits = bits << 6 | (kDigits.find(letter) & 0x3f);
    count += 6;
    if (count >= 8) bytes.push_back(bits >> (count -= 8));
  }
  return Buffer::owning(std::move(bytes));
}

// Gathers one program and its weights.
class ProgramFiles {
 public:
  ProgramFiles(const ZipArchive& zip, std::string_view entry, std::string prefix, Model& model)
      : zip_(zip), model_(model), prefix_(std::move(prefix)), program_(read_json(entry)) {
    if (model.root.is_none())
      model.root = model.heap.make(Instance{.class_name = kRootClass, .state = model.heap.make(Mapping())});
    root_class().kind = aten::Class::Kind::kModule;
    const Json& version = program_["schema_version"];
    model.version =
        "schema " + (version.is_object() ? version["major"].text() + "." + version["minor"].text() : version.text());
    for (const Json& constant : program_["graph_module"]["graph"].find("constants").items())  // Only 2.1 has these.
      add(constant.key(), read_saved(from_base64(constant.spelling())));
  }

  /// Adds the weights in a dict that `torch.save` wrote, if the entry is there.
  void add_saved_dict(const std::string& entry) {
    if (!zip_.has(entry) || zip_.storage(entry)->size() == 0) return;
    for (const auto& [name, value] : read_saved(zip_.storage(entry)->load()).as<Mapping*>("the saved weights")->items)
      add(name.as<std::string_view>("a weight's name"), value);
  }

  /// Adds the weights that a table lists, if it is there. Each is an entry of the same folder.
  void add_listed(const std::string& folder, const std::string& table) {
    if (!zip_.has(folder + table)) return;
    const Json listing = read_json(folder + table);
    const bool is_big_endian = zip_.is_big_endian();
    for (const Json& row : listing["config"].items()) {
      const std::shared_ptr<const Storage> storage = zip_.storage(folder + row["path_name"].text());
      if (row.find("use_pickle").is_true()) {
        add(Json::unescape(row.key()), read_saved(storage->load()));
        continue;
      }
      TensorData tensor = tensor_of(row["tensor_meta"], storage);
      if (is_big_endian) tensor.storage = byte_swapped(storage, tensor.dtype);
      model_.devices[tensor.storage.get()] = device_of(row["tensor_meta"]["device"]);
      add(Json::unescape(row.key()), model_.heap.make(std::move(tensor)));
    }
  }

  void define(std::string_view method) { read_program(program_, method, weights_, model_); }

 private:
  aten::Class& root_class() { return model_.classes[std::string(kRootClass)]; }

  Json read_json(std::string_view entry) {
    const Buffer text = zip_.read(entry);
    model_.heap.keep(text.owner);
    return Json::parse(as_text(text.bytes));
  }

  Datum read_saved(const Buffer& file) {
    return as_text(file.bytes).starts_with("PK") ? saved_object(ZipArchive(file), model_) : unpickle(file, model_);
  }

  void add(std::string_view name, const Datum& value) {
    const Weight weight{model_.heap.text(fmt::format("{}{}", prefix_, name)), value};
    if (!weights_.emplace(name, weight).second) return;
    std::get<Mapping*>(*std::get<Instance*>(model_.root)->state)->items.emplace_back(weight.attribute, value);
    root_class().fields.push_back({weight.attribute, {value.get_if<const TensorData*>() ? "Tensor" : "Any"}});
  }

  const ZipArchive& zip_;
  Model& model_;
  std::string prefix_;
  Json program_;
  Weights weights_;
};

}  // namespace

void read_archive(const ModelFile& file, Model& model) {
  constexpr std::string_view kFolder = "models/";
  constexpr std::string_view kExtension = ".json";
  std::vector<std::string_view> entries = file.zip->names(kFolder);
  std::erase_if(entries, [&](std::string_view entry) { return !entry.ends_with(kExtension); });
  require(!entries.empty(), "the archive holds no exported program");
  for (const std::string_view entry : entries) {
    const std::string name(entry.substr(kFolder.size(), entry.size() - kFolder.size() - kExtension.size()));
    ProgramFiles files(*file.zip, entry, entries.size() == 1 ? "" : name + ".", model);
    for (const std::string kind : {"weights", "constants"}) {
      files.add_saved_dict(fmt::format("data/{}/{}.pt", kind, name));                                 // 2.8.
      files.add_listed(fmt::format("data/{}/", kind), fmt::format("{}_{}_config.json", name, kind));  // Later.
    }
    files.define(entries.size() == 1 ? "forward" : name);
  }
  model.extras = file.zip->extras("extra/");
}

void read_flat_archive(const ModelFile& file, Model& model) {
  ProgramFiles files(*file.zip, "serialized_exported_program.json", "", model);
  for (const std::string stem : {"serialized_state_dict", "serialized_constants"}) {
    files.add_saved_dict(stem + ".pt");
    files.add_saved_dict(stem + ".json");  // Up to 2.2 it is named so, but is no JSON.
  }
  files.define("forward");
  model.extras = file.zip->extras("extra_files/");
}

}  // namespace torchport::exported
