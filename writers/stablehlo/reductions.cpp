// The StableHLO forms of the operations that combine many elements: over axes, over windows, and by sorting.
#include <array>

#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/along_axis.h"
#include "lowering/ir/ops/reduce.h"
#include "lowering/ir/ops/windows.h"
#include "writers/stablehlo/forms.h"
#include "writers/stablehlo/spelling.h"

namespace torchport::stablehlo {
namespace {

// Without this, accelerators multiply float32 with far fewer digits.
ir::Attribute full_precision() {
  return {"precision_config", "[#stablehlo<precision HIGHEST>, #stablehlo<precision HIGHEST>]"};
}

Tensors reduce(const ir::Reduce& op, const Site& at) {
  if (op.by == ir::Reduce::By::kMean) return {};
  const Tensor x = at.in[0];
  const auto [name, start] = std::to_array<std::pair<const char*, Tensor>>({
      {"add", 0},
      {"multiply", 1},
      {"maximum", least(x.dtype())},
      {"minimum", greatest(x.dtype())},
  })[static_cast<size_t>(op.by)];
  const Tensor reduced =
      native("stablehlo.reduce", {x, cast(start, x.dtype())}, ir::Reduce{op.by, op.axes}.infer(at.in),
             {combiner(name, x.dtype()), {"dimensions", op.axes}});
  return {reshape(reduced, at.out[0].shape)};
}

Tensors dot(const ir::MatMul& /*op*/, const Site& at) {
  const Shape batch = part_of(at.out[0].shape, 0, -2);
  const auto batched = [&](Tensor x) { return broadcast_to(x, joined(batch, part_of(x.shape(), -2))); };
  const Tensors in = at.in[1].rank() == 2 ? at.in : Tensors{batched(at.in[0]), batched(at.in[1])};
  const std::string numbers = fmt::format(
      "#stablehlo.dot<lhs_batching_dimensions = {0}, rhs_batching_dimensions = {0}, "
      "lhs_contracting_dimensions = [{1}], rhs_contracting_dimensions = [{2}]>",
      listed(axes_except(in[1].rank() - 2, {})), in[0].rank() - 1, in[1].rank() - 2);
  return at.node("stablehlo.dot_general", in, {{"dot_dimension_numbers", numbers}, full_precision()});
}

Tensors top_k(const ir::TopK& op, const Site& at) {
  const Tensor x = at.in[0];
  const Tensor positions = broadcast_to(positions_along(x, op.axis), x.shape());
  const std::string comparator = fmt::format(
      "^bb0(%a: {0}, %b: {0}, %i: tensor<i64>, %j: tensor<i64>): "
      "%c = stablehlo.compare {1}, %a, %b : ({0}, {0}) -> tensor<i1> stablehlo.return %c : tensor<i1>",
      spell({x.dtype()}), op.largest ? "GT" : "LT");
  const Tensors sorted = native_all("stablehlo.sort", {x, positions}, {x.type(), positions.type()},
                                    {{"region", comparator}, {"dimension", op.axis}, {"is_stable", "true"}});
  return {slice(sorted[1], op.axis, 0, op.k)};
}

bool has_static_steps(const ir::Window& window) {
  return is_static(joined(joined(window.kernel, window.stride), window.dilation));
}

ir::Attribute padding(const Shape& before, const Shape& after) {
  std::vector<Ints> pairs;
  for (size_t axis = 0; axis < before.size(); ++axis)
    pairs.push_back({before[axis].constant(), after[axis].constant()});
  return {"padding", fmt::format("dense<[{}]> : tensor<{}x2xi64>", join(pairs, ", ", listed), pairs.size())};
}

// Each sum is that of a window which ends at its element.
Tensors running_sum(const ir::CumSum& op, const Site& at) {
  const Tensor x = at.in[0];
  const Size size = x.size(op.axis);
  if (x.numel() == 0) return {x};
  if (!size.is_constant()) return {};
  const Shape none(x.rank(), 0);
  return at.node("stablehlo.reduce_window", {x, full({}, 0, x.dtype())},
                 {combiner("add", x.dtype()),
                  {"window_dimensions", constants(with_size(Shape(x.rank(), 1), op.axis, size))},
                  padding(with_size(none, op.axis, size - 1), none)});
}

Tensor reduce_windows(const ir::Window& window, Tensor image, std::string_view name, Tensor start) {
  const auto on_all_axes = [](const Shape& space) { return constants(joined({1, 1}, space)); };
  return native("stablehlo.reduce_window", {window.padded(image, start), cast(start, image.dtype())},
                {image.dtype(), joined(part_of(image.shape(), 0, 2), window.count_in(image))},
                {combiner(name, image.dtype()),
                 {"window_dimensions", on_all_axes(window.kernel)},
                 {"window_strides", on_all_axes(window.stride)},
                 {"window_dilations", on_all_axes(window.dilation)}});
}

Tensors pool(const ir::Pool& op, const Site& at) {
  using enum ir::Pool::By;
  const Tensor x = at.in[0];
  if (op.by == kArgMax || !has_static_steps(op.window) || op.window.covers(x)) return {};
  if (op.by == kMax) return {reduce_windows(op.window, x, "maximum", least(x.dtype()))};
  const Tensor sum = reduce_windows(op.window, x, "add", 0);
  if (op.by == kMean || !op.window.has_padding()) return {sum / product(op.window.kernel)};
  return {sum / reduce_windows(op.window, full(ir::cell_numbers(x).shape(), 1, x.dtype()), "add", 0)};
}

Tensors convolution(const ir::Convolution& op, const Site& at) {
  auto [window, weight] = op.as_ordinary(at.in[1]);
  Tensor x = at.in[0];
  if (!has_static_steps(op.window)) return {};
  if (!is_static(joined(window.before, window.after))) {
    if (op.transposed) return {};
    x = window.padded(x, 0);
    window = window.without_padding();
  }
  const Tensor y = native("stablehlo.convolution", {x, weight}, at.out[0],
                          {{"dimension_numbers", fmt::format("#stablehlo.conv<[b, f, {0}]x[o, i, {0}]->[b, f, {0}]>",
                                                             join(axes_except(window.rank(), {}), ", "))},
                           {"window_strides", constants(window.stride)},
                           padding(window.before, window.after),
                           {"lhs_dilation", op.transposed ? constants(op.window.stride) : Ints(window.rank(), 1)},
                           {"rhs_dilation", constants(window.dilation)},
                           {"feature_group_count", op.groups.constant()},
                           {"batch_group_count", 1},
                           full_precision()});
  return {at.in.size() > 2 ? y + along_axis(at.in[2], 1, y.rank()) : y};
}

}  // namespace

void add_reduction_forms(Target& target) {
  target.add<ir::Reduce>({kWideFloats | kInts}, reduce);
  target.add<ir::CumSum>({kWideFloats | kInts}, running_sum);
  target.add<ir::MatMul>({kNumbers}, dot);
  target.add<ir::TopK>({kNumbers}, top_k);
  target.add<ir::Pool>({kWideFloats}, pool);
  target.add<ir::Convolution>({kFloats}, convolution);
}

}  // namespace torchport::stablehlo
