// Operations that read or write at positions that are data.
//
// Indices are int64 and may count from the back. One that is out of range is an error at run time.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// NumPy's `take`: the indices' axes replace `axis`.
struct Gather {
  static constexpr auto kName = "gather";
  static constexpr auto kTraits = kMovesData;
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
};

/// `torch.gather`. Off `axis`, the indices are no larger than the data.
struct GatherElements {
  static constexpr auto kName = "gather_elements";
  static constexpr auto kTraits = kIsLinear;
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
};

/// How an update meets what is already there. With `kReplace`, it is unspecified which of several wins.
enum class Combine : uint8_t { kReplace, kAdd, kMultiply, kMax, kMin };

/// `torch.scatter`, on data, indices and updates. The last two have the same shape.
struct ScatterElements {
  static constexpr auto kName = "scatter_elements";
  int64_t axis = 0;
  Combine combine = Combine::kReplace;

  Fields fields() { return {{"axis", &axis}, {"combine", Choice(&combine, "replace add multiply max min")}}; }
  TensorType infer(Operands in) const;
  Tensors expand(Operands in) const;
};

/// The positions of the true elements of a bool tensor of rank 1 or more, in row-major order, as [rank, count].
struct NonZero {
  static constexpr auto kName = "nonzero";
  Size count;  // A new symbol.

  Fields fields() { return {{"count", &count}}; }
  TensorType infer(Operands in) const;
};

}  // namespace torchport::ir
