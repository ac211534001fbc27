// `interpolate`, and the operators that it calls for each filter and rank.
#include <algorithm>
#include <array>

#include "lowering/aten/nn/pooling.h"
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/ops/resize.h"

namespace torchport {
namespace {

using enum ir::Filter;
using Scales = std::vector<optional<Tensor>>;

struct Kernel {
  const char* name;
  std::string_view mode;  // In `interpolate`.
  int64_t rank;
  ir::Filter filter;
  bool antialias = false;
};

constexpr auto kKernels = std::to_array<Kernel>({
    {"upsample_nearest1d", "nearest", 1, kNearest},
    {"upsample_nearest2d", "nearest", 2, kNearest},
    {"upsample_nearest3d", "nearest", 3, kNearest},
    {"_upsample_nearest_exact1d", "nearest-exact", 1, kNearestExact},
    {"_upsample_nearest_exact2d", "nearest-exact", 2, kNearestExact},
    {"_upsample_nearest_exact3d", "nearest-exact", 3, kNearestExact},
    {"upsample_linear1d", "linear", 1, kLinear},
    {"upsample_bilinear2d", "bilinear", 2, kLinear},
    {"upsample_trilinear3d", "trilinear", 3, kLinear},
    {"upsample_bicubic2d", "bicubic", 2, kCubic},
    {"_upsample_bilinear2d_aa", "bilinear", 2, kLinear, true},
    {"_upsample_bicubic2d_aa", "bicubic", 2, kCubic, true},
    {"_upsample_lanczos2d_aa", "lanczos", 2, kLanczos, true},
});

Shape scaled_sizes(Tensor x, const Scales& scales) {
  Shape sizes = part_of(x.shape(), 2);
  require(sizes.size() == scales.size(), "{} needs a size or a scale factor for each axis of space", x.type());
  for (size_t axis = 0; axis < sizes.size(); ++axis)
    sizes[axis] = as_size(floor(sizes[axis] * scales[axis].value_or(1)), kInputSizeRange);
  return sizes;
}

Tensor upsample(const Kernel& kernel, Tensor x, const optional<Shape>& sizes, bool align_corners, Scales scales) {
  const Shape wanted = per_axis(sizes ? *sizes : scaled_sizes(x, scales), kernel.rank);
  scales.resize(kernel.rank);
  // Old files spell a missing scale as -1.
  for (optional<Tensor>& scale : scales)
    if (scale && known_number(*scale).value_or(1) <= 0) scale.reset();
  return ir::resize({wanted, kernel.filter, align_corners, kernel.antialias}, x, scales);
}

void lower_kernel(Registry& lower, const Kernel& kernel) {
  const std::array kScales{"float? scales=None, float? unused=None, float? unused_too=None",
                           "float? scales_h=None, float? scales_w=None, float? unused=None",
                           "float? scales_d=None, float? scales_h=None, float? scales_w=None"};
  const char* corners = kernel.filter >= kLinear ? "bool align_corners, " : "";
  const std::string by_axis = fmt::format("aten::{}(Tensor self, int[1] output_size, {}{}) -> Tensor", kernel.name,
                                          corners, kScales[kernel.rank - 1]);
  const std::string by_list = fmt::format(
      "aten::{}.vec(Tensor input, int[]? output_size, {}float[]? scale_factors) -> Tensor", kernel.name, corners);
  using Scale = optional<Tensor>;
  if (kernel.filter >= kLinear) {
    lower(by_axis, [&kernel](Tensor self, const Shape& size, bool align_corners, Scale a, Scale b, Scale c) {
      return upsample(kernel, self, size, align_corners, {a, b, c});
    });
    lower(by_list,
          [&kernel](Tensor input, const optional<Shape>& size, bool align_corners, const optional<Scales>& scales) {
            return upsample(kernel, input, size, align_corners, scales.value_or(Scales()));
          });
  } else {
    lower(by_axis, [&kernel](Tensor self, const Shape& size, Scale a, Scale b, Scale c) {
      return upsample(kernel, self, size, false, {a, b, c});
    });
    lower(by_list, [&kernel](Tensor input, const optional<Shape>& size, const optional<Scales>& scales) {
      return upsample(kernel, input, size, false, scales.value_or(Scales()));
    });
  }
}

Tensor interpolate(Tensor input, optional<Shape> size, const optional<Scales>& scale_factor, std::string_view mode,
                   optional<bool> align_corners, optional<bool> recompute_scale_factor, bool antialias) {
  const int64_t rank = input.rank() - 2;
  require(rank > 0 && size.has_value() != scale_factor.has_value(), "resizing needs an image, and a size or a scale");
  Scales scales = scale_factor.value_or(Scales());
  if (scales.size() == 1) scales = Scales(rank, scales[0]);
  size = size ? per_axis(*size, rank) : scaled_sizes(input, scales);
  if (mode == "area") return adaptive_average_pool(input, *size);
  const auto* kernel = std::ranges::find_if(
      kKernels, [&](const Kernel& row) { return row.mode == mode && row.rank == rank && row.antialias == antialias; });
  require(kernel != kKernels.end(), "cannot resize {} in the mode `{}`", input.type(), mode);
  // Unlike Python's function, TorchScript's built-in recomputes the scale unless told not to.
  return upsample(*kernel, input, size, align_corners == true, recompute_scale_factor == false ? scales : Scales());
}

}  // namespace

void lower_resizing(Registry& lower) {
  for (const Kernel& kernel : kKernels) lower_kernel(lower, kernel);
  constexpr std::string_view kImage = "Tensor input, int[1]? size=None, float[1]? scale_factor=None";
  lower(fmt::format("aten::__interpolate|__upsample|__upsample_nearest({}, str mode='nearest', "
                    "bool? align_corners=None, bool? recompute_scale_factor=None, bool antialias=False) -> Tensor",
                    kImage),
        interpolate);
  lower(fmt::format("aten::__upsample_bilinear({}) -> Tensor", kImage),
        [](Tensor input, const optional<Shape>& size, const optional<Scales>& scale_factor) {
          return interpolate(input, size, scale_factor, "bilinear", true, {}, false);
        });
}

}  // namespace torchport
