// Tensors that a file stores in another form than their values. Each is a recipe, which reads nothing until it is used.
#pragma once

#include "graph/tensor_data.h"

namespace torchport {

/// The storage with the bytes of each number reversed.
std::shared_ptr<const Storage> byte_swapped(std::shared_ptr<const Storage> storage, DType dtype);

/// The storage with a byte for each half of a byte, the low one first.
std::shared_ptr<const Storage> unpacked_nibbles(std::shared_ptr<const Storage> storage);

TensorData conjugated(const TensorData& tensor);
TensorData negated(const TensorData& tensor);

/// An int8 tensor plus 128, as uint8.
TensorData raised_by_128(const TensorData& tensor);

/// Refuses scales and zero points that do not fit the tensor.
TensorData quantized(TensorData integers, Quantization quantization);
/// The float32 values that a quantized tensor stands for.
TensorData dequantized(const TensorData& tensor);
TensorData quantized(TensorData integers, double scale, int64_t zero_point);

}  // namespace torchport
