// Feeds libFuzzer's inputs to the parsers, which may only succeed or refuse. `--target=NAME` picks the way in, and
// scripts/fuzz runs each with seeds of every format.
#include <array>

#include "graph/aten_text.h"
#include "readers/exported/expressions.h"
#include "readers/pickle/pickle.h"
#include "readers/read_model.h"
#include "tests/readers/zip_of.h"
#include "writers/weights/weights.h"

namespace torchport {
namespace {

constexpr size_t kMostTensorBytes = 1 << 20;

Buffer copy_of(std::string_view input) { return Buffer::owning({input.begin(), input.end()}); }

void find_locations(const aten::Block& block) {
  for (const aten::Node& node : block.nodes) {
    node.location.source();
    for (const aten::Block& inner : node.blocks) find_locations(inner);
  }
}

// Readers are lazy, so much of their work is done only now.
void use(const Model& model) {
  for (const auto& [name, function] : model.functions) find_locations(function.body);
  size_t bytes = 0;
  for (const auto& [name, tensor] : named_tensors(model))
    if (bytes += std::max(tensor->byte_count(), tensor->storage->size()); bytes > kMostTensorBytes) return;
  to_text(model);
  write_npz(model, [](Bytes) {});
  write_safetensors(model, [](Bytes) {});
}

void read_file(std::string_view input) { use(read_model(copy_of(input))); }

// CRCs and sizes would stop nearly every change to a zip archive at its door, so this makes one from entries that each
// start with a line `@@NAME`.
void read_entries(std::string_view input) {
  constexpr std::string_view kMark = "\n@@";
  ZipEntries entries;
  while (input.starts_with(kMark)) {
    input.remove_prefix(kMark.size());
    const std::string_view entry = input.substr(0, input.find(kMark));
    entries.emplace_back(entry.substr(0, entry.find('\n')), entry.substr(entry.find('\n') + 1));
    input.remove_prefix(entry.size());
  }
  read_file(zip_of(entries));
}

void read_pickle(std::string_view input) {
  Model model;
  model.root = unpickle(copy_of(input), model);
  use(model);
}

void read_guard(std::string_view input) {
  const auto input_size = [](const std::vector<std::string>& path, std::optional<int64_t> axis) {
    return Size::symbol(fmt::format("{}{}", join(path, "_"), axis.value_or(0)));
  };
  exported::is_formality(exported::parse_guard(input, input_size));
}

void read_aten(std::string_view input) {
  Model model;
  parse_aten(input, model);
  use(model);
}

using Target = void (*)(std::string_view);

constexpr auto kTargets = std::to_array<std::pair<std::string_view, Target>>({
    {"--target=file", read_file},
    {"--target=entries", read_entries},
    {"--target=pickle", read_pickle},
    {"--target=guard", read_guard},
    {"--target=aten", read_aten},
});

Target chosen = read_file;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count))
    for (const auto& [option, target] : kTargets)
      if (argument == option) chosen = target;
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  try {
    chosen(as_text({data, size}));
  } catch (const Error& error) {
    render(error.diagnostics.front());
  }
  return 0;
}

}  // namespace torchport
