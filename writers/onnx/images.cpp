// The ONNX forms of convolution, pooling, resizing and sampling. ONNX takes windows as attributes, which cannot be
// symbolic.
#include <array>

#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/resize.h"
#include "lowering/ir/ops/sampling.h"
#include "lowering/ir/ops/windows.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

using ir::Window;

constexpr int64_t kMostAxesOfSpace = 3;

bool has_static_steps(const Window& window) { return is_static(joined(window.stride, window.dilation)); }

ir::Attributes attributes_of(const Window& window, ir::Attributes attributes = {}) {
  if (is_static(window.kernel)) attributes.push_back({"kernel_shape", constants(window.kernel)});
  if (window.is_dilated()) attributes.push_back({"dilations", constants(window.dilation)});
  attributes.push_back({"strides", constants(window.stride)});
  attributes.push_back({"pads", constants(window.pads())});
  return attributes;
}

Tensors convolution_node(const ir::Convolution& op, const Site& at) {
  Window window = op.window;
  if (!has_static_steps(window) || (op.transposed && !is_static(window.pads()))) return {};
  ir::Attributes attributes{{"group", op.groups.constant()}};
  Tensors in = at.in;
  if (op.transposed) {
    Ints extra;
    for (Size& after : window.after) extra.push_back(max(-std::exchange(after, max(after, 0)), 0).constant());
    attributes.push_back({"output_padding", extra});
  } else if (!is_static(window.pads())) {
    in[0] = window.padded(in[0], 0);
    window = window.without_padding();
  }
  return at.node(op.transposed ? "ConvTranspose" : "Conv", in, attributes_of(window, attributes));
}

Tensors pool_node(const ir::Pool& op, const Site& at) {
  using enum ir::Pool::By;
  const Window& window = op.window;
  const Tensor x = at.in[0];
  const bool is_mean = op.by >= kMean;
  if (window.rank() > kMostAxesOfSpace || (is_mean && (!kFloat.has(x.dtype()) || window.is_dilated()))) return {};
  if (window.covers(x) && op.by != kArgMax && kFloat.has(x.dtype()))
    return at.node(is_mean ? "GlobalAveragePool" : "GlobalMaxPool", {x});
  if (!is_static(window.kernel) || !has_static_steps(window)) return {};
  if (!window.has_narrow_padding() && op.by == kMax)
    return {ir::emit(ir::Pool{kMax, window.without_padding()}, {window.padded(x, least(x.dtype()))})};
  if (!window.has_narrow_padding()) return {};
  if (is_mean) return at.node("AveragePool", {x}, attributes_of(window, {{"count_include_pad", op.by == kMean}}));
  if (op.by == kMax) return at.node("MaxPool", {x}, attributes_of(window));
  // ONNX numbers the cells of the whole tensor.
  const Tensors both = native_all("MaxPool", {x}, {{x.dtype(), at.out[0].shape}, at.out[0]}, attributes_of(window));
  return {both[1] % product(part_of(x.shape(), 2))};
}

// The whole number by which each axis grows, if there is one. Beyond 40, float32 rounds PyTorch's steps too far down.
std::optional<std::vector<double>> whole_factors(const Shape& from, const Shape& to) {
  constexpr int64_t kLargestExact = 40;
  std::vector<double> factors;
  for (size_t axis = 0; axis < from.size(); ++axis) {
    int64_t factor = 1;
    while (factor <= kLargestExact && from[axis] * factor != to[axis]) ++factor;
    if (factor > kLargestExact) return std::nullopt;
    factors.push_back(static_cast<double>(factor));
  }
  return factors;
}

Tensors resize_node(const ir::Resize& op, const Site& at) {
  using enum ir::Filter;
  const Tensor x = at.in[0];
  const auto factors = whole_factors(x.shape(), at.out[0].shape);
  const Tensors in =
      factors ? Tensors{x, {}, constant(*factors, kFloat32)} : Tensors{x, {}, {}, tensor_of_sizes(at.out[0].shape)};
  // At other ratios, runtimes differ from PyTorch in which cell is nearest.
  if (op.filter <= kNearestExact && factors) {
    return at.node("Resize", in,
                   {{"mode", "nearest"}, {"coordinate_transformation_mode", "asymmetric"}, {"nearest_mode", "floor"}});
  }
  const bool has_filter = op.filter == kLinear || (op.filter == kCubic && x.rank() == 4);
  if (op.antialias || !is_floating(x.dtype()) || !has_filter) return {};
  return at.node("Resize", in,
                 {{"mode", op.filter == kLinear ? "linear" : "cubic"},
                  {"coordinate_transformation_mode", op.align_corners ? "align_corners" : "half_pixel"}});
}

Tensors grid_sample_node(const ir::GridSample& op, const Site& at) {
  using enum ir::GridSample::Outside;
  const Tensor x = at.in[0];
  const bool is_cubic = op.filter == ir::Filter::kCubic;
  if (x.rank() != 4 && (x.rank() != 5 || at.version < 20 || is_cubic)) return {};
  // Runtimes differ from PyTorch in how they extend a cubic, and in how they reflect a single cell.
  if (is_cubic && op.outside != kZeros) return {};
  for (const Size& size : part_of(x.shape(), 2))
    if (op.outside == kReflection && op.align_corners && possibly(equal(size, 1))) return {};
  static constexpr std::array kOutside{"zeros", "border", "reflection"};
  const std::string prefix = at.version < 20 ? "bi" : "";
  return at.node("GridSample", at.in,
                 {{"mode", op.filter == ir::Filter::kNearest ? "nearest" : prefix + (is_cubic ? "cubic" : "linear")},
                  {"padding_mode", kOutside[static_cast<size_t>(op.outside)]},
                  {"align_corners", op.align_corners}});
}

Tensors roi_align_node(const ir::RoiAlign& op, const Site& at) {
  if (at.version >= 22) return {};  // ONNX Runtime has no kernel for the newer one.
  ir::Attributes attributes{{"output_height", op.bins[0]},
                            {"output_width", op.bins[1]},
                            {"spatial_scale", op.scale},
                            {"sampling_ratio", op.samples}};
  if (at.version >= 16)
    attributes.push_back({"coordinate_transformation_mode", op.aligned ? "half_pixel" : "output_half_pixel"});
  else if (op.aligned) return {};
  return at.node("RoiAlign", at.in, attributes);
}

Tensors suppression_node(const ir::NonMaxSuppression& op, const Site& at) {
  if (op.threshold < 0) return {};
  // ONNX would turn a box that is inside out the right way round, where torchvision takes it for empty.
  const Tensor starts = slice(at.in[0], 1, 0, 2);
  const Tensor boxes = concat({starts, maximum(starts, slice(at.in[0], 1, 2, 2))}, 1);
  const Tensors in{unsqueeze(boxes, 0), reshape(at.in[1], {1, 1, at.in[1].numel()}), constant(Ints{kCountRange.max}),
                   constant({std::min(op.threshold, 1.0)}, kFloat32)};
  return {select(native("NonMaxSuppression", in, {kInt64, {op.count, 3}}), 1, 2)};
}

}  // namespace

void add_image_forms(Target& target) {
  target.add<ir::Convolution>({kFloat}, convolution_node);
  target.add<ir::Pool>({kFloats | kBytes}, pool_node);
  target.add<ir::Resize>({kFloat | kBytes}, resize_node);
  target.add<ir::GridSample>({kFloat, 16}, grid_sample_node);
  target.add<ir::RoiAlign>({kFloat}, roi_align_node);
  target.add<ir::NonMaxSuppression>({{kFloat32}}, suppression_node);
}

}  // namespace torchport::onnx
