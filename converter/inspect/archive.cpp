#include "converter/inspect/archive.h"

#include <algorithm>
#include <array>

#include "converter/metadata.h"
#include "graph/datum_text.h"
#include "readers/pickle/pickle.h"

namespace torchport {
namespace {

constexpr size_t kMostExtraBytes = 1'000'000;  // For all together, both to read and to show.
constexpr std::array kOwnPickles = {"data.pkl", "constants.pkl", "attributes.pkl", "bytecode.pkl", "traced_inputs.pkl"};

bool is_stray_pickle(const std::string& name) {
  return name.ends_with(".pkl") && !name.starts_with("extra/") && std::ranges::count(kOwnPickles, name) == 0;
}

std::string content_text(const Model::Extra& extra, Model& model) try {
  const Buffer content = extra.content->load();
  if (extra.name.ends_with(".pkl")) return to_text(unpickle(content, model));
  const std::string text(as_text(content.bytes));
  return is_text(text) ? text : "(not text)";
} catch (const Error& error) {
  return fmt::format("(not shown: {})", error.what());
}

}  // namespace

Inspection::Sizes archive_sizes(const Model& model, uint64_t file_size) {
  Inspection::Sizes sizes{.file = file_size};
  for (const Model::Entry& entry : model.entries)
    (entry.is_compressed ? sizes.compressed : sizes.stored) += entry.compressed_size;
  // An archive that was zipped once more can be larger than its file.
  if (!model.entries.empty()) sizes.overhead = file_size - std::min(file_size, sizes.stored + sizes.compressed);
  return sizes;
}

std::vector<Inspection::Extra> read_extras(Model& model) {
  std::vector<Model::Extra> files = model.extras;
  for (const Model::Entry& entry : model.entries)
    if (is_stray_pickle(entry.name)) files.push_back({entry.name, entry.content});

  std::vector<Inspection::Extra> extras;
  size_t room = kMostExtraBytes;
  for (const Model::Extra& file : files) {
    const size_t size = file.content->size();
    if (size > room) {
      extras.push_back({file.name, size, "(too large to show)"});
      continue;
    }
    extras.push_back({file.name, size, content_text(file, model).substr(0, room)});
    room -= std::max(size, extras.back().text.size());
  }
  return extras;
}

}  // namespace torchport
