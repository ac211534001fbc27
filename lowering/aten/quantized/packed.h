// Layers whose parameters PyTorch keeps in a native object, laid out for one CPU library.
//
// Such an object is saved as a tuple in the ordinary layout, which is its one attribute here. A `prepack` operator
// takes much the same tuple as its arguments, so it has only to keep them.
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

Value make_packed(const Value& state);

/// The state of a packed object, which begins with a weight and a bias.
struct Packed {
  explicit Packed(Cell* object);
  /// None beyond the end.
  Value operator[](size_t place) const { return place < items.size() ? items[place] : Value(); }

  std::vector<Value> items;
};

struct PackedLinear {
  explicit PackedLinear(const Packed& state);

  Tensor weight;
  std::optional<Tensor> bias;
};

struct PackedConvolution {
  PackedConvolution(const Packed& state, bool transposed);
  /// With a float weight and bias in place of its own.
  Tensor operator()(Tensor x, Tensor real_weight, std::optional<Tensor> real_bias) const;

  bool transposed;
  Tensor weight;
  std::optional<Tensor> bias;
  Shape stride;
  Shape padding;
  Shape output_padding;
  Shape dilation;
  int64_t groups = 1;
};

}  // namespace torchport
