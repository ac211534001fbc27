// Operations that slide a window over images: tensors of [batch, channels, space...].
//
// Each expands by way of patches, which lay the cells of every window along a last axis. That takes far more memory
// than a runtime's own kernel, but it works in any dtype and at any size.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Each list has an item for each axis of space. `before` and `after` are the padding.
struct Window {
  Shape kernel;
  Shape stride;
  Shape dilation;
  Shape before;
  Shape after;

  /// Windows that lie side by side.
  static Window tiles(const Shape& kernel);

  /// Its own fields, after those of the operation.
  Fields fields(Fields others);
  int64_t rank() const { return std::ssize(kernel); }
  /// From the first cell of a window to its last.
  Size span(int64_t axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
  bool is_dilated() const { return product(dilation) != 1; }
  /// All that comes before, and then all that comes after.
  Shape pads() const;
  bool has_padding() const;
  /// Whether the padding is known and has fewer cells than the kernel, as runtimes want for pooling.
  bool has_narrow_padding() const;
  Window without_padding() const;
  /// Whether one window is the whole of `image`.
  bool covers(Tensor image) const;
  /// How many windows fit along each axis of space.
  Shape count_in(Tensor image) const;
  Tensor padded(Tensor image, Tensor fill) const;
  /// As [batch, channels, windows..., cells].
  Tensor patches(Tensor image, Tensor fill) const;
};

/// The patches of any windows. For each axis of space, `cells` has a matrix of positions with a row for each window.
Tensor patches_at(Tensor image, const Tensors& cells);
/// The row-major number of each cell of `image` within its channel, as [1, 1, space...].
Tensor cell_numbers(Tensor image);
/// The least of the `numbers` at which a patch has its largest value.
Tensor number_of_largest(Tensor patches, Tensor numbers);

/// Takes an image, a weight in PyTorch's layout, and perhaps a bias. When transposed, the padding is cut from the
/// result, and `after` may be negative.
struct Convolution {
  static constexpr auto kName = "convolution";
  Window window;
  Size groups = 1;
  bool transposed = false;

  Fields fields() { return window.fields({{"groups", &groups}, {"transposed", &transposed}}); }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
  /// A transposed convolution is an ordinary one with this window and weight, of the image spread out by the stride.
  std::pair<Window, Tensor> as_ordinary(Tensor weight) const;
};

/// Padding counts only in `kMean`, as zeros. `kArgMax` gives cell numbers. The maxima may or may not notice a NaN.
struct Pool {
  static constexpr auto kName = "pool";
  enum class By : uint8_t { kMax, kArgMax, kMean, kMeanInside };
  By by = By::kMax;
  Window window;

  Fields fields() { return window.fields({{"by", Choice(&by, "max argmax mean mean_inside")}}); }
  TensorType infer(Operands in) const;
  std::optional<Tensor> simplify(Operands in) const;
  Tensor expand(Operands in) const;
};

}  // namespace torchport::ir
