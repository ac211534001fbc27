// The formats that torchport writes. A new one is a row of the table in targets.cpp.
#pragma once

#include "converter/output_files.h"
#include "graph/model.h"
#include "lowering/ir/graph.h"

namespace torchport {

struct Target {
  std::string_view name;  // For `--to`.
  std::string_view extension;

  // A target has one of these. The first says what it wrote, for the summary. Both refuse before they write anything,
  // which is how `inspect` gets its verdicts.
  std::string (*write_graph)(ir::Graph& graph, const ConvertOptions& options, OutputFiles& files) = nullptr;
  void (*write_weights)(const Model& model, const Sink& sink) = nullptr;
};

/// The first is the default.
std::span<const Target> all_targets();

/// The target that the options ask for. Refuses options that it has no use for.
const Target& choose_target(const ConvertOptions& options);
/// Throws the `UsageError` that converting any model with these options would.
void check_usage(const ConvertOptions& options);

}  // namespace torchport
