#include "converter/batch/stamp.h"

#include <fmt/ranges.h>

#include <fstream>

#include "converter/json.h"
#include "converter/output_files.h"
#include "converter/version.h"
#include "converter/word_lists.h"

namespace torchport {
namespace {

namespace fs = std::filesystem;

// A file's name, size and time of change.
std::string identity(const fs::path& file) {
  std::error_code absent;
  return fmt::format("{} {} {}", file.filename().string(), fs::file_size(file, absent),
                     fs::last_write_time(file, absent).time_since_epoch().count());
}

std::string fingerprint(const ConvertOptions& options) {
  // Naming every field makes this fail to compile until a new option is taken into account.
  const auto& [model, output, target, inputs, settings, method, output_names, also_outputs, vocabularies, labels, opset,
               fp16, kept_operators, define_operators, cases, tolerance, progress] = options;
  const std::string word_lists = join(word_list_files(options), ", ", identity);
  return fmt::format(
      "{}", std::tuple(version(), identity(model), inputs, settings, method, output_names, also_outputs, vocabularies,
                       labels, word_lists, opset.value_or(0), fp16, kept_operators, define_operators != nullptr));
}

}  // namespace

Stamp::Stamp(const ConvertOptions& options, fs::path path)
    : path_(std::move(path)), output_folder_(options.output.parent_path()), fingerprint_(fingerprint(options)) {}

std::optional<Summary> Stamp::earlier_summary() const {
  std::ifstream in(path_);
  std::string line;
  if (!std::getline(in, line) || line != fingerprint_ || !std::getline(in, line)) return std::nullopt;
  std::optional<Summary> summary = parse_summary(line);
  if (!summary || summary->files.empty()) return std::nullopt;
  for (auto& [file, size] : summary->files) {
    file = output_folder_ / file;
    std::error_code absent;
    if (fs::file_size(file, absent) != size || fs::last_write_time(file) > fs::last_write_time(path_))
      return std::nullopt;
  }
  return summary;
}

void Stamp::write(Summary summary) const {
  for (Summary::File& file : summary.files) file.path = file.path.filename();  // The folder may be moved.
  fs::create_directories(path_.parent_path());
  OutputFiles stamp(path_);
  stamp.main()(as_bytes(fingerprint_ + "\n" + json_line(summary)));
  stamp.commit();
}

}  // namespace torchport
