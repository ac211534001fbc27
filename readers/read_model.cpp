#include "readers/read_model.h"

#include <algorithm>
#include <array>

#include "readers/checkpoint/checkpoint.h"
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
    {"mobile flatbuffer", [](auto& file) { return file.has_at(4, "PTMF"); }, mobile::read_flatbuffer},
    {"TorchScript IR text", [](auto& file) { return file.text().starts_with("graph("); }, ir_text::read_ir_text},
    {"NNAPI model", nnapi::is_bare_blob, nnapi::read_bare_blob},
});

Model read_file(ModelFile file) {
  if (file.has_at(0, "PK\3\4")) file.zip.emplace(file.content);
  const auto* format = std::ranges::find_if(kFormats, [&](const Format& known) { return known.matches(file); });
  if (format == kFormats.end()) refuse_foreign(file);
  Model model{.format = std::string(format->name)};
  model.heap.keep(file.content.owner);
  if (file.zip) model.entries = file.zip->entries();
  format->read(file, model);
  return model;
}

}  // namespace

Model read_model(const std::filesystem::path& path) {
  return read_file({.content = map_file(path), .folder = path.parent_path()});
}

Model read_model(Buffer content) { return read_file({std::move(content)}); }

}  // namespace torchport
