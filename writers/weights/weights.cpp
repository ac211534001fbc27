#include "writers/weights/weights.h"

#include <unordered_set>

#include "graph/derived_tensors.h"

namespace torchport {
namespace {

// Through strides of 0 or many names, a small file could fill any disk.
constexpr double kMostGrowth = 100;
constexpr double kFreeBytes = 4e9;

}  // namespace

std::vector<NamedTensor> tensors_to_write(const Model& model) {
  std::vector<NamedTensor> tensors = named_tensors(model);
  require(!tensors.empty(), "the file holds no tensors");
  std::unordered_set<const Storage*> storages;
  double stored = 0;
  double written = 0;
  for (const auto& [name, tensor] : tensors) {
    written += static_cast<double>(tensor->byte_count());
    if (storages.insert(tensor->storage.get()).second) stored += static_cast<double>(tensor->storage->size());
  }
  require(written <= kFreeBytes + kMostGrowth * stored,
          "the tensors would take {:.0f} bytes, more than {} times what the file stores", written, kMostGrowth);
  return tensors;
}

TensorData in_dtype_of(CodeColumn format, const TensorData& tensor) {
  if (!code_of(tensor.dtype, format).empty()) return tensor;
  if (is_quantized(tensor.dtype)) return dequantized(tensor);
  if (!is_complex(tensor.dtype)) return tensor.cast(kFloat32);
  if (tensor.dtype == kComplex128)
    throw Error("safetensors cannot hold complex128 tensors").help("write a `.npz` file instead");
  return TensorData::contiguous(kComplex64, tensor.shape, tensor.components().cast(kFloat32).storage);
}

}  // namespace torchport
