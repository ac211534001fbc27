// Spells a legalized graph as ONNX's messages: it names the nodes and values, and declares their types.
#pragma once

#include <onnx/onnx_pb.h>

#include <set>

#include "writers/onnx/onnx_writer.h"

namespace torchport::onnx {

struct SpelledGraph {
  ::onnx::GraphProto graph;  // With no initializers.
  std::vector<Weight> weights;
  std::set<std::string> domains;  // Of the operators that are not standard.
  int64_t node_count = 0;
};

SpelledGraph spell(const ir::Graph& graph);

}  // namespace torchport::onnx
