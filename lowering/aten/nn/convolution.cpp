// Convolution. Traces and exports record it under many names, each with its own order of the same arguments.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/layers.h"

namespace torchport {
namespace {

constexpr std::string_view kTuning = "bool benchmark=False, bool deterministic=False";

Tensor either_way(Tensor input, Tensor weight, optional<Tensor> bias, const Shape& stride, const Shape& padding,
                  const Shape& dilation, bool transposed, const Shape& output_padding, const Size& groups) {
  return transposed ? transposed_convolution(input, weight, bias, stride, padding, output_padding, groups, dilation)
                    : convolution(input, weight, bias, stride, padding, dilation, groups);
}

void lower_public_names(Registry& lower) {
  constexpr std::string_view kOperands = "Tensor input, Tensor weight, Tensor? bias=None, int[1] stride=1";
  for (const int rank : {1, 2, 3}) {
    lower(
        fmt::format("aten::conv{}d({}, int[1] padding=0, int[1] dilation=1, int groups=1) -> Tensor", rank, kOperands),
        convolution);
    lower(fmt::format("aten::conv{}d.padding({}, str padding='valid', int[1] dilation=1, int groups=1) -> Tensor", rank,
                      kOperands),
          convolution_by_mode);
    lower(fmt::format("aten::conv_transpose{}d({}, int[1] padding=0, int[1] output_padding=0, int groups=1, "
                      "int[1] dilation=1) -> Tensor",
                      rank, kOperands),
          transposed_convolution);
  }
  lower(fmt::format("aten::_convolution_mode({}, str padding, int[] dilation, int groups) -> Tensor", kOperands),
        convolution_by_mode);
  lower(fmt::format("aten::convolution|_convolution|convolution_overrideable({}, int[] padding, int[] dilation, "
                    "bool transposed, int[] output_padding, int groups, {}, bool cudnn_enabled=True, "
                    "bool allow_tf32=True) -> Tensor",
                    kOperands, kTuning),
        either_way);
  lower("aten::conv_tbc(Tensor self, Tensor weight, Tensor bias, int pad=0) -> Tensor",
        [](Tensor self, Tensor weight, Tensor bias, const Size& pad) {
          const Tensor y = convolution(permute(self, {1, 2, 0}), permute(weight, {2, 1, 0}), bias, {1}, {pad}, {1}, 1);
          return permute(y, {2, 0, 1});
        });
}

void lower_backend_names(Registry& lower) {
  constexpr std::string_view kSteps = "int[] stride, int[] dilation, int groups";
  lower(fmt::format("aten::mkldnn_convolution|miopen_convolution|miopen_depthwise_convolution"
                    "(Tensor self, Tensor weight, Tensor? bias, int[] padding, {}, {}) -> Tensor",
                    kSteps, kTuning),
        [](Tensor self, Tensor weight, optional<Tensor> bias, const Shape& padding, const Shape& stride,
           const Shape& dilation,
           const Size& groups) { return convolution(self, weight, bias, stride, padding, dilation, groups); });
  lower(fmt::format("aten::cudnn_convolution(Tensor self, Tensor weight, int[] padding, {}, {}, bool allow_tf32=True) "
                    "-> Tensor",
                    kSteps, kTuning),
        [](Tensor self, Tensor weight, const Shape& padding, const Shape& stride, const Shape& dilation,
           const Size& groups) { return convolution(self, weight, {}, stride, padding, dilation, groups); });
  lower(fmt::format("aten::cudnn_convolution_transpose(Tensor self, Tensor weight, int[] padding, "
                    "int[] output_padding, {}, {}, bool allow_tf32=True) -> Tensor",
                    kSteps, kTuning),
        [](Tensor self, Tensor weight, const Shape& padding, const Shape& output_padding, const Shape& stride,
           const Shape& dilation, const Size& groups) {
          return transposed_convolution(self, weight, {}, stride, padding, output_padding, groups, dilation);
        });

  // What `optimize_for_inference` fuses on a GPU.
  constexpr std::string_view kRest = "Tensor? bias, int[] stride, int[] padding, int[] dilation, int groups";
  for (const char* backend : {"cudnn", "miopen"}) {
    lower(fmt::format("aten::{}_convolution_relu(Tensor self, Tensor weight, {}) -> Tensor", backend, kRest),
          [](Tensor self, Tensor weight, optional<Tensor> bias, const Shape& stride, const Shape& padding,
             const Shape& dilation,
             const Size& groups) { return relu(convolution(self, weight, bias, stride, padding, dilation, groups)); });
    lower(
        fmt::format("aten::{}_convolution_add_relu(Tensor self, Tensor weight, Tensor z, Scalar? alpha, {}) -> Tensor",
                    backend, kRest),
        [](Tensor self, Tensor weight, Tensor z, optional<Tensor> alpha, optional<Tensor> bias, const Shape& stride,
           const Shape& padding, const Shape& dilation, const Size& groups) {
          return relu(convolution(self, weight, bias, stride, padding, dilation, groups) + alpha.value_or(1) * z);
        });
  }

  // These repeat the kernel's size, and leave the groups to be worked out.
  constexpr std::string_view kSlow =
      "Tensor self, Tensor weight, int[1] kernel_size, Tensor? bias=None, int[1] stride=1, int[1] padding=0";
  lower(fmt::format("aten::thnn_conv2d|_slow_conv2d_forward|slow_conv3d|slow_conv3d_forward|slow_conv_dilated2d|slow_"
                    "conv_dilated3d|_conv_depthwise2d|conv_depthwise3d"
                    "({}, int[1] dilation=1) -> Tensor",
                    kSlow),
        [](Tensor self, Tensor weight, const Shape& /*kernel_size*/, optional<Tensor> bias, const Shape& stride,
           const Shape& padding, const Shape& dilation) {
          const Size groups = self.size(1 - weight.rank()) / weight.size(1);
          return convolution(self, weight, bias, stride, padding, dilation, groups);
        });
  for (const int rank : {2, 3}) {
    lower(fmt::format("aten::slow_conv_transpose{}d({}, int[1] output_padding=0, int[1] dilation=1) -> Tensor", rank,
                      kSlow),
          [](Tensor self, Tensor weight, const Shape& /*kernel_size*/, optional<Tensor> bias, const Shape& stride,
             const Shape& padding, const Shape& output_padding, const Shape& dilation) {
            return transposed_convolution(self, weight, bias, stride, padding, output_padding, 1, dilation);
          });
  }
}

}  // namespace

void lower_convolution(Registry& lower) {
  lower_public_names(lower);
  lower_backend_names(lower);
}

}  // namespace torchport
