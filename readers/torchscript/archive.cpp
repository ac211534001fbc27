#include "readers/torchscript/archive.h"

#include <algorithm>

#include "readers/nnapi/nnapi.h"
#include "readers/pickle/archive_pickle.h"
#include "readers/saved_values.h"
#include "readers/text.h"

namespace torchport::torchscript {
namespace {

constexpr int64_t kNewestVersion = 10;

/// `traced_inputs.pkl` is `{method: [arguments]}`. The entries for its storages are empty.
void read_examples(const ZipArchive& zip, std::string_view class_name, Model& model) {
  const Buffer pickle = zip.read("traced_inputs.pkl");
  ByteReader in(pickle.bytes);
  const auto example_storage = [&](const Datum& id) -> Datum {
    const StorageId storage = StorageId::of(id);
    return model.heap.make(example_tensor(storage.dtype, {storage.count}));
  };
  const Datum traced = unpickle(in, {model, pickle, example_storage});
  for (const auto& [method, arguments] : traced.as<Mapping*>("`traced_inputs.pkl`")->items) {
    const auto found = model.functions.find(fmt::format("{}.{}", class_name, method.as<std::string_view>("a method")));
    const std::vector<Datum>& examples = arguments.items("a trace's inputs");
    if (found == model.functions.end() || found->second.parameters.size() != examples.size() + 1) continue;
    for (size_t i = 0; i < examples.size(); ++i) found->second.parameters[i + 1].example = examples[i];
  }
}

}  // namespace

CodeFile code_file(const ZipArchive& zip, std::string_view entry, std::string qualifier, std::string debug_entry) {
  CodeFile file{std::string(entry), std::move(qualifier), zip.read(entry)};
  if (zip.has(debug_entry)) file.debug_records = [zip, name = std::move(debug_entry)] { return zip.read(name); };
  return file;
}

std::vector<CodeFile> code_files(const ZipArchive& zip, std::string_view folder) {
  std::vector<CodeFile> files;
  for (const std::string_view entry : zip.names(folder)) {
    if (!entry.ends_with(".py")) continue;
    std::string qualifier(entry.substr(folder.size(), entry.rfind('.') - folder.size()));
    std::ranges::replace(qualifier, '/', '.');
    files.push_back(code_file(zip, entry, std::move(qualifier), fmt::format("{}.debug_pkl", entry)));
  }
  return files;
}

void read_common_entries(const ZipArchive& zip, Model& model) {
  const std::string word = zip.read_word(zip.has(".data/version") ? ".data/version" : "version");
  model.operator_version = number_from<int64_t>(word);
  require(model.operator_version.has_value(), "the archive is corrupted: it records no version");
  // A new version would mean that some operator had changed its meaning.
  require(*model.operator_version <= kNewestVersion,
          "TorchScript file version {} is newer than {}, the last that is known", word, kNewestVersion);
  model.version = fmt::format("file version {}", word);
  model.extras = zip.extras("extra/");
}

void read_archive(const ModelFile& file, Model& model) {
  const ZipArchive& zip = *file.zip;
  read_common_entries(zip, model);
  const Datum constants = read_pickle(zip, "constants.pkl", "constants/", model);
  model.root = read_pickle(zip, "data.pkl", "data/", model);
  add_code(code_files(zip, "code/"), constants.items("`constants.pkl`"), model);
  const std::string_view class_name = model.root.as<Instance*>("the saved module")->class_name;
  require(model.classes.contains(class_name), "the archive lacks the code of its module, `{}`", class_name);
  if (zip.has("traced_inputs.pkl")) read_examples(zip, class_name, model);
  nnapi::translate_modules(model);
}

}  // namespace torchport::torchscript
