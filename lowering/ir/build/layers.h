// The layers of neural networks, with PyTorch's arguments. An image may come with or without its batch axis.
#pragma once

#include "lowering/ir/tensor.h"

namespace torchport {

/// Runs `layer` on `image`, which is given a batch axis for the while if it has only channels and `space_rank` more.
Tensor on_batch(Tensor image, int64_t space_rank, const std::function<Tensor(Tensor)>& layer);
/// A size for each of `rank` axes, where one may stand for all.
Shape per_axis(const Shape& sizes, int64_t rank);
/// ..., -2, -1.
Ints last_axes(int64_t count);

Tensor linear(Tensor x, Tensor weight, std::optional<Tensor> bias = std::nullopt);

Tensor convolution(Tensor x, Tensor weight, std::optional<Tensor> bias, const Shape& stride, const Shape& padding,
                   const Shape& dilation, const Size& groups);
Tensor transposed_convolution(Tensor x, Tensor weight, std::optional<Tensor> bias, const Shape& stride,
                              const Shape& padding, const Shape& output_padding, const Size& groups,
                              const Shape& dilation);
/// The padding is "same" or "valid".
Tensor convolution_by_mode(Tensor x, Tensor weight, std::optional<Tensor> bias, const Shape& stride,
                           std::string_view padding, const Shape& dilation, const Size& groups);

/// Which elements dropout keeps, if it drops each with probability `p`; and what it then makes of `x`.
Tensor dropout_mask(const Shape& shape, double p);
Tensor dropped(Tensor x, Tensor is_kept, double p);
inline Tensor dropout(Tensor x, double p) { return p == 0 ? x : dropped(x, dropout_mask(x.shape(), p), p); }

/// The mean and the biased variance, in at least float32 and with their axes kept.
struct Moments {
  Moments(Tensor x, const Ints& axes);
  Tensor standardized(double epsilon) const;

  Tensor mean;
  Tensor deviations;
  Tensor variance;
};

/// An image as [batch, groups, the rest].
Tensor in_groups(Tensor image, const Size& groups);

// A missing scale is 1, and a missing bias 0.
Tensor batch_norm(Tensor x, std::optional<Tensor> scale, std::optional<Tensor> bias, Tensor mean, Tensor variance,
                  double epsilon);
Tensor group_norm(Tensor x, const Size& groups, std::optional<Tensor> scale, std::optional<Tensor> bias,
                  double epsilon);
Tensor layer_norm(Tensor x, const Shape& shape, std::optional<Tensor> scale, std::optional<Tensor> bias,
                  double epsilon);

}  // namespace torchport
