// Makes a graph smaller and quicker to run, whatever the target. The results stay the same, up to rounding.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

/// All of the passes below, in order.
void optimize(Graph& graph);

/// Sends every node through the builder again, which folds, shares and simplifies, and inlines an `If` that is decided.
void simplify(Graph& graph);

/// Computes at conversion time what depends only on large constants, as recipes that run when the writer streams them.
/// It never stores a weight twice, and never makes the file notably larger.
void fold_weights(Graph& graph);

/// Puts batch norm into the weight and bias of the convolution before it, where nothing else uses those.
void fold_batch_norms(Graph& graph);

/// Computes in the shape that a result is then given, where that spares reshapes.
void cancel_reshapes(Graph& graph);

/// Cuts the weight of a linear layer, in place of its result.
void split_layers(Graph& graph);

/// Makes one `split` of the slices that cut a tensor into parts.
void group_slices(Graph& graph);

}  // namespace torchport::ir
