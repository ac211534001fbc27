// Every tensor of a model, by name.
//
// A name is the path to the tensor, with dots between dict keys, list positions and attributes, as in
// `optimizer.state.0.exp_avg`. A pickled module's are those of its `state_dict()`. A tensor that stands alone is
// `tensor`, and those that are baked into a graph's code are `constants.0` and so on.
#pragma once

#include "graph/model.h"

namespace torchport {

struct NamedTensor {
  std::string name;  // Valid UTF-8, and unique: a repeated one gets `~2`.
  const TensorData* tensor;
};

/// In the file's order. A shared tensor comes once under each of its names, but no path goes round a cycle.
std::vector<NamedTensor> named_tensors(const Model& model);

}  // namespace torchport
