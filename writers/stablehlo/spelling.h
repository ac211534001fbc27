// How MLIR spells types, strings and tensors.
#pragma once

#include "graph/tensor_data.h"

namespace torchport::stablehlo {

/// As `tensor<?x3xf32>`.
std::string spell(const TensorType& type);

/// A string literal of plain ASCII, which stays one string whatever is in `text`.
std::string literal(std::string_view text);

/// As `[1, 2]`.
std::string listed(const Ints& values);

/// Whether `data` is small, and all of one value.
bool is_splat(const TensorData& data);

/// Streams a `dense<...>` attribute. Versions disagree on how bools are packed, so those have to be a splat.
void write_elements(const TensorData& data, const Sink& sink);

}  // namespace torchport::stablehlo
