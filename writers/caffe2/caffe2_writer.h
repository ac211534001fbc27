// Writes the target IR for Caffe2.
//
// A model is a predict net, whose operators read and write named blobs, and the weights that must be in their blobs
// before it runs. Those come either as a second net that fills them, or beside the net in one predictor file.
#pragma once

#include "writers/names.h"

namespace torchport {

/// A model that is ready to write. It no longer needs the graph.
struct Caffe2Model {
  /// A table from words to their places, counted from 1.
  struct Index {
    std::string name;
    std::vector<std::string> words;
  };

  std::string predict_net;  // A serialized `NetDef`.
  int64_t operator_count = 0;
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  std::vector<Weight> weights;
  std::vector<Index> indexes;
  std::string scratch;  // A blob that the predict net does not use.

  /// The names of the weights and indexes.
  std::vector<std::string> parameters() const;
  void write_init_net(const Sink& sink) const;
  void write_predictor(const Sink& sink) const;
};

/// Legalizes `graph`, which may add remarks to it, and refuses all that Caffe2 cannot do. An input of words is renamed
/// to `NAME_str:value`, which is what PyText's servers feed.
Caffe2Model prepare_caffe2(ir::Graph& graph);

}  // namespace torchport
