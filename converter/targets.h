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
  std::string_view companion;  // The ending of a second file that it always writes.
  int growth = 1;              // The bytes that it writes for each of a weight.
};

/// The first is the default.
std::span<const Target> all_targets();

/// Goes through writing `graph`, or the model's weights, as far as the first byte. So it refuses what writing would.
void rehearse(const Target& target, const Model& model, ir::Graph graph);

/// The target that the options ask for. Refuses options that it has no use for.
const Target& choose_target(const ConvertOptions& options);
/// Throws the `UsageError` that converting any model with these options would.
void check_usage(const ConvertOptions& options);

}  // namespace torchport
