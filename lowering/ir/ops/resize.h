// Resamples images to another size, one axis at a time.
//
// Each cell of the result lies at some position in the source, and is a weighted sum of the cells near it. The step
// from one position to the next is the ratio of the sizes, unless the user gave a scale factor: 7 cells times 1.5 are
// 10, but PyTorch still steps by 1/1.5. Only the first kind is an operation, since only it is exact in ONNX.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// `kNearest` rounds a cell's corner down, and `kNearestExact` its centre.
enum class Filter : uint8_t { kNearest, kNearestExact, kLinear, kCubic, kLanczos };
inline constexpr std::string_view kFilterNames = "nearest nearest_exact linear cubic lanczos";

/// The weight of a cell at this distance, for `kLinear` and beyond.
Tensor weight_at(Filter filter, Tensor distance, bool antialias = false);

struct Resize {
  static constexpr auto kName = "resize";
  Shape sizes;  // Of the axes of space.
  Filter filter = Filter::kNearest;
  bool align_corners = false;
  bool antialias = false;

  Fields fields() {
    return {{"sizes", &sizes},
            {"filter", Choice(&filter, kFilterNames)},
            {"align_corners", &align_corners},
            {"antialias", &antialias}};
  }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Resizes with a scale factor, or none, for each axis of space.
Tensor resize(const Resize& how, Tensor image, const std::vector<std::optional<Tensor>>& scales);

}  // namespace torchport::ir
