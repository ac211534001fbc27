// Makes quantized tensors and takes them apart. lowering/ir/ops/quantized.h says how they are carried.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// How integers stand for real numbers. Both tensors are scalars, or vectors along `axis`.
struct Quantizer {
  /// `dtype` is that of the integers, or their quantized dtype.
  static Quantizer of(Tensor scale, Tensor zero_point, DType dtype, int64_t axis = 0);
  /// That of a quantized tensor.
  static Quantizer of(Tensor quantized);
  /// The one that spreads these values, and zero, over `low` to `high`.
  static Quantizer spanning(Tensor least, Tensor greatest, int64_t low, int64_t high, DType dtype);

  Tensor to_integers(Tensor real) const;
  Tensor to_real(Tensor integers) const;
  /// These two give a quantized tensor.
  Tensor wrap(Tensor integers) const;
  Tensor operator()(Tensor real) const { return wrap(to_integers(real)); }

  Tensor scale;
  Tensor zero_point;  // In the integers' dtype; only an embedding's are floats.
  int64_t axis = 0;
};

Tensor quantized_constant(const TensorData& data, const std::string& label);
/// PyTorch's `int_repr`.
Tensor integers_of(Tensor quantized);
/// Any other tensor stays as it is.
Tensor dequantize(Tensor x);

/// Turns a known int8 weight into an equal uint8 one. On many CPUs, runtimes multiply uint8 by int8 in pairs whose sum
/// saturates at 16 bits, and then results are off by several steps.
void make_unsigned(Tensor& weight, Quantizer& quantizer);

}  // namespace torchport
