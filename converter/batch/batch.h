// Converts a whole store of models.
//
// Models are converted in worker processes, so one that crashes or exhausts memory stops no other. Each output gets a
// stamp, so a run that was stopped can be run again and does only what is left.
#pragma once

#include <array>
#include <map>

#include "converter/convert.h"

namespace torchport {

struct BatchOptions {
  /// The part numbered `number`, from 1, of `count` that are near equal.
  struct Shard {
    int number = 1;
    int count = 1;
  };

  std::vector<std::filesystem::path> models;  // Files, and folders whose layout the outputs mirror.
  std::filesystem::path out_dir;
  ConvertOptions each;           // Without a model, an output or cases.
  std::optional<int> jobs;       // By default, one for each processor.
  std::filesystem::path report;  // Gets a line of JSON for each model.
  Shard shard;
};

struct ModelOutcome {
  /// A file is skipped if it was found in a folder and holds nothing for the target.
  enum class Status : uint8_t { kConverted, kUpToDate, kSkipped, kFailed };

  std::filesystem::path model;
  Status status = Status::kFailed;
  Summary summary;
  std::vector<Diagnostic> diagnostics;
};

struct Totals {
  size_t planned = 0;
  std::array<size_t, 4> by_status{};
  std::map<std::string, size_t> missing_operators;  // How many models each blocks.

  size_t count(ModelOutcome::Status status) const { return by_status[static_cast<size_t>(status)]; }
  size_t finished() const;
};

/// Calls `progress` as each model ends. It forks, so no other thread should be converting meanwhile.
Totals convert_many(const BatchOptions& options,
                    const std::function<void(const ModelOutcome&, const Totals&)>& progress = {});
std::string to_text(const Totals& totals);

}  // namespace torchport
