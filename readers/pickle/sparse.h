// Sparse tensors, as recipes for their dense form. Indices are checked when the recipe runs.
#pragma once

#include "graph/tensor_data.h"

namespace torchport {

/// `indices` has a row for each sparse axis and a column for each value. Values at the same place add up.
TensorData dense_from_coordinates(const TensorData& indices, const TensorData& values, const Ints& shape);

/// Matrices whose rows (or columns) each have a run of values, or of blocks of values.
struct CompressedLayout {
  bool by_column;
  bool has_blocks;
};

/// `starts` says where each run starts, and `places` where each value is along its row (or column).
TensorData dense_from_compressed(CompressedLayout layout, const TensorData& starts, const TensorData& places,
                                 const TensorData& values, const Ints& shape);

}  // namespace torchport
