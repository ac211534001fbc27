// Operations that read an image at places that are data, and that choose among boxes.
#pragma once

#include "lowering/ir/ops/resize.h"

namespace torchport::ir {

/// Takes images, and for each a grid of [places..., coordinates]. Those go from -1 to 1, with the last axis first.
struct GridSample {
  static constexpr auto kName = "grid_sample";
  enum class Outside : uint8_t { kZeros, kBorder, kReflection };
  Filter filter = Filter::kLinear;  // Here `kNearest` rounds to the nearest centre.
  Outside outside = Outside::kZeros;
  bool align_corners = false;

  Fields fields() {
    return {{"filter", Choice(&filter, kFilterNames)},
            {"outside", Choice(&outside, "zeros border reflection")},
            {"align_corners", &align_corners}};
  }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Takes images, boxes as rows of (x1, y1, x2, y2), and which image each is in. Cuts each box into bins, and averages
/// evenly spaced samples of each bin.
struct RoiAlign {
  static constexpr auto kName = "roi_align";
  Ints bins;
  double scale = 1;      // From the boxes' units to cells.
  int64_t samples = 0;   // Along each side of a bin. With 0, about one to a cell.
  bool aligned = false;  // Otherwise boxes are half a cell off, and at least one cell wide.

  Fields fields() { return {{"bins", &bins}, {"scale", &scale}, {"samples", &samples}, {"aligned", &aligned}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// Takes boxes and their scores. Gives, best first, those that overlap no better one by more than `threshold`.
struct NonMaxSuppression {
  static constexpr auto kName = "nms";
  double threshold = 0;
  Size count;  // A new symbol.

  Fields fields() { return {{"threshold", &threshold}, {"count", &count}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// The largest of some counts, as a size of at least 1.
Size largest_count(Tensor counts);

}  // namespace torchport::ir
