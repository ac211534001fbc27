#include "readers/read_model.h"

#include <algorithm>
#include <array>

#include "readers/arrays/numpy.h"
#include "readers/arrays/safetensors.h"
#include "readers/checkpoint/checkpoint.h"
#include "readers/checkpoint/legacy.h"
#include "readers/exported/archive.h"
#include "readers/foreign.h"
#include "readers/ir_text/ir_text.h"
#include "readers/mapped_file.h"
#include "readers/mobile/flatbuffer.h"
#include "readers/mobile/lite_archive.h"
#include "readers/model_file.h"
#include "readers/nnapi/nnapi.h"
#include "readers/torchscript/archive.h"
#include "readers/torchscript/model_json.h"

namespace torchport {
namespace {

struct Format {
  std::string_view name;
  bool (*matches)(const ModelFile&);
  void (*read)(const ModelFile&, Model&);
};

bool is_exported(const ModelFile& file) {
  return file.has_entry("archive_format") && !file.zip->names("models/").empty();
}

// The first row that matches reads the file.
constexpr auto kFormats = std::to_array<Format>({
    {"exported program", is_exported, exported::read_archive},
    {"exported program", [](auto& file) { return file.has_entry("serialized_exported_program.json"); },
     exported::read_flat_archive},
    {"TorchScript archive of PyTorch 1.0 to 1.2", [](auto& file) { return file.has_entry("model.json"); },
     torchscript::read_model_json},
    {"lite interpreter archive", [](auto& file) { return file.has_entry("bytecode.pkl"); }, mobile::read_lite_archive},
    {"TorchScript archive", [](auto& file) { return file.has_entry("data.pkl") && file.has_entry("constants.pkl"); },
     torchscript::read_archive},
    {"PyTorch checkpoint", [](auto& file) { return file.has_entry("data.pkl"); }, read_checkpoint},
    {"torch.package archive", [](auto& file) { return file.has_entry(".data/extern_modules"); }, read_package},
    {"mobile flatbuffer", [](auto& file) { return file.has_at(4, "PTMF"); }, mobile::read_flatbuffer},
    {"NumPy archive", is_npz, read_npz},
    {"NumPy array", [](auto& file) { return file.has_at(0, kNpyMagic); }, read_npy},
    {"safetensors", is_safetensors, read_safetensors},
    {"legacy PyTorch checkpoint", is_legacy, read_legacy},
    {"PyTorch 0.1 checkpoint", is_tar_checkpoint, read_tar_checkpoint},
    {"pickle", is_pickle, read_plain_pickle},
    {"sharded checkpoint", is_shard_index, read_shards},
    {"TorchScript IR text", [](auto& file) { return file.text().starts_with("graph("); }, ir_text::read_ir_text},
    {"NNAPI model", nnapi::is_bare_blob, nnapi::read_bare_blob},
});

const Format* match(ModelFile& file) {
  if (file.has_at(0, "PK\3\4")) file.zip.emplace(file.content);
  return std::ranges::find_if(kFormats, [&](const Format& known) { return known.matches(file); });
}

// People zip a model to send it, and `file` then becomes the one inside.
const Format* recognize(ModelFile& file) {
  const Format* format = match(file);
  if (format != kFormats.end() || !file.zip || file.zip->names().size() != 1) return format;
  file = {file.zip->storage(file.zip->names()[0])->load()};
  return match(file);
}

void read_file(ModelFile file, Model& model) {
  const Format* format = recognize(file);
  if (format == kFormats.end()) refuse_foreign(file);
  model.format = format->name;
  model.heap.keep(file.content.owner);
  if (file.zip) model.entries = file.zip->entries();
  format->read(file, model);
}

}  // namespace

Model read_model(const std::filesystem::path& path) {
  Model model;
  read_into(model, path);
  return model;
}

Model read_model(Buffer content) {
  Model model;
  read_file({std::move(content)}, model);
  return model;
}

void read_into(Model& model, const std::filesystem::path& path) {
  read_file({.content = map_file(path), .folder = path.parent_path()}, model);
}

bool has_known_format(const std::filesystem::path& path) {
  ModelFile file{map_file(path)};
  return recognize(file) != kFormats.end();
}

}  // namespace torchport
