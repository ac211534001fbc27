// Writes a model's tensors alone, under the names that graph/weights.h gives them.
//
// Tensors are streamed, so memory does not grow with the model.
#pragma once

#include "graph/dtype_codes.h"
#include "graph/weights.h"

namespace torchport {

void write_safetensors(const Model& model, const Sink& sink);
void write_npz(const Model& model, const Sink& sink);
void write_npz(std::span<const NamedTensor> tensors, const Sink& sink);

/// The model's tensors. Refuses if there are none, or if they would take far more room than the file does.
std::vector<NamedTensor> tensors_to_write(const Model& model);
/// A tensor whose dtype `format` lacks becomes float32 or complex64, and a quantized one gets its real values.
TensorData in_dtype_of(CodeColumn format, const TensorData& tensor);

}  // namespace torchport
