// Writes the target IR as an ONNX model.
//
// Weights are never held in a protobuf message. The graph is serialized without them, and they follow it as a stream,
// which the format allows because a message's fields may come in any order.
#pragma once

#include "writers/names.h"

namespace torchport {

inline constexpr int kLowestOpset = 13;
inline constexpr int kDefaultOpset = 17;
inline constexpr int kHighestOpset = 23;

struct OnnxOptions {
  std::optional<int> opset;  // Otherwise the default, or the lowest above it that the model needs.
};

/// A model that is ready to write. It no longer needs the graph.
struct OnnxModel {
  int opset = kDefaultOpset;
  int64_t node_count = 0;
  std::string header;  // A serialized `ModelProto` with no graph.
  std::string graph;   // A serialized `GraphProto` with no initializers.
  std::vector<Weight> weights;

  /// Whether it is past protobuf's limit of 2 GiB, so that the weights go to a file of their own.
  bool needs_external_data() const;
  /// The last two are used only if `needs_external_data`. The name is that of a file beside the model.
  void write(const Sink& model, const Sink& external_data = {}, std::string_view external_name = "") const;
};

/// Legalizes `graph`, which may add remarks to it, and refuses all that ONNX cannot do.
OnnxModel prepare_onnx(ir::Graph& graph, const OnnxOptions& options = {});

}  // namespace torchport
