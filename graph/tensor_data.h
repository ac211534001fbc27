// A tensor whose values are known: a strided window on a storage, as in PyTorch.
//
// Slicing or transposing one only changes its strides, and a cast is a recipe, so no weight is touched until a writer
// streams it out.
#pragma once

#include "graph/storage.h"
#include "graph/tensor_type.h"

namespace torchport {

struct Quantization;

struct TensorData {
  DType dtype = kFloat32;
  Ints shape;
  Ints strides;  // In elements, as is `offset`.
  int64_t offset = 0;
  std::shared_ptr<const Storage> storage;
  std::shared_ptr<const Quantization> quantization;  // Set when the dtype is quantized.

  /// Both refuse a tensor that reaches outside its storage, so a reader can pass on whatever the file said.
  static TensorData strided(DType dtype, Ints shape, Ints strides, int64_t offset,
                            std::shared_ptr<const Storage> storage);
  static TensorData contiguous(DType dtype, Ints shape, std::shared_ptr<const Storage> storage);
  /// Row-major values, converted to `dtype`.
  static TensorData of(DType dtype, Ints shape, const std::vector<double>& values);
  static TensorData of(DType dtype, Ints shape, const std::vector<int64_t>& values);

  int64_t rank() const { return std::ssize(shape); }
  int64_t numel() const;
  size_t byte_count() const { return numel() * element_size(dtype); }
  TensorType type() const { return {dtype, shape_of(shape)}; }
  bool is_contiguous() const;

  /// Gives the elements in row-major order, in pieces that never split one.
  void stream(const Sink& sink) const;
  Buffer load() const;
  /// The elements of a real dtype, in row-major order.
  std::vector<double> floats() const;
  std::vector<int64_t> integers() const;

  // These are lazy.
  TensorData cast(DType to) const;
  TensorData reshape(Ints to) const;
  TensorData permute(const Ints& order) const;
  TensorData slice(int64_t axis, int64_t start, int64_t length, int64_t step = 1) const;
  TensorData broadcast_to(const Ints& to) const;
  /// The same bytes as the dtype's component: a quantized tensor's integers, or complex parts on a last axis of 2.
  TensorData components() const;
};

/// A quantized element stands for `(element - zero_point) * scale`.
struct Quantization {
  TensorData scales;  // Rank 0, or one for each position along `axis`.
  TensorData zero_points;
  std::optional<int64_t> axis;
};

Ints contiguous_strides(const Ints& shape);

}  // namespace torchport
