// Decides, before any work, which file of a batch goes where.
#pragma once

#include "converter/batch/batch.h"
#include "converter/targets.h"

namespace torchport {

struct Job {
  std::filesystem::path model;
  std::filesystem::path output;  // Within the output folder.
  bool was_named = false;        // By the user, as opposed to found in a folder.

  /// Whether the user or the file's extension says that it is a model, so that it is a failure if it is not.
  bool claims_to_be_model() const;
};

/// This shard's jobs, in the order of their outputs. Refuses if two models of any shard would share an output.
std::vector<Job> plan_jobs(const BatchOptions& options, const Target& target, size_t processes);

/// The job's model, unless the job is to be skipped.
std::optional<Model> read_unless_skipped(const Job& job, const Target& target);

}  // namespace torchport
