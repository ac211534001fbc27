// The StableHLO forms of reading and writing at positions that are data.
//
// PyTorch fails on an index that is out of range. StableHLO never fails: it reads the nearest element, or skips the
// write, and the result looks fine. So these forms spoil such a result with a value that no one takes for an answer.
#include "lowering/ir/ops/indexed.h"

#include <algorithm>
#include <numeric>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "writers/stablehlo/forms.h"
#include "writers/stablehlo/spelling.h"

namespace torchport::stablehlo {
namespace {

// The node's indices, all counted from the front.
Tensor positions(const Site& at, int64_t axis) { return where(at.in[1] < 0, at.in[1] + at.in[0].size(axis), at.in[1]); }

Tensor is_in_range(const Site& at, int64_t axis) {
  return (positions(at, axis) >= 0) & (positions(at, axis) < at.in[0].size(axis));
}

Tensor all_of(Tensor truths) { return reduce_all(truths, axes_of(truths)); }

Tensors spoiled_unless(Tensor is_sound, Tensor result) {
  if (known_number(all_of(is_sound)) == 1.0) return {result};
  remark("StableHLO cannot fail on an index that is out of range, so one gives NaN, or a very large integer");
  const DType dtype = result.dtype();
  // Such integers may be added up to another index, which must not wrap around into range.
  const double spoiled = is_floating(dtype) ? kNan : std::min<double>(highest_value(dtype), kCountRange.max);
  return {where(is_sound, result, full({}, spoiled, dtype))};
}

// For each index, the whole address of its element, along a new last axis.
Tensor addresses(const Site& at, int64_t axis) {
  Tensors parts;
  for (const int64_t other : axes_of(at.in[1]))
    parts.push_back(other == axis ? positions(at, axis) : positions_along(at.in[1], other));
  return stack(broadcast_all(parts), -1);
}

// Takes one position on each of `axes`, and the whole of the others, which become the result's `offset_axes`.
Tensor gather(const Site& at, Tensor indices, const Ints& axes, const Ints& offset_axes) {
  const Tensor x = at.in[0];
  if (x.numel() == 0) return zeros(at.out[0].shape, x.dtype());
  Shape sizes = x.shape();
  for (const int64_t axis : axes) sizes[axis] = 1;
  const ir::Attribute numbers{
      "dimension_numbers",
      fmt::format("#stablehlo.gather<offset_dims = {0}, collapsed_slice_dims = {1}, start_index_map = {1}, "
                  "index_vector_dim = {2}>",
                  listed(offset_axes), listed(axes), at.in[1].rank())};
  if (!is_static(sizes)) return at.node("stablehlo.dynamic_gather", {x, indices, tensor_of_sizes(sizes)}, {numbers})[0];
  return at.node("stablehlo.gather", {x, indices}, {numbers, {"slice_sizes", constants(sizes)}})[0];
}

Tensors gather_slices(const ir::Gather& op, const Site& at) {
  Ints index_axes(at.in[1].rank());
  std::iota(index_axes.begin(), index_axes.end(), op.axis);
  const Tensor slices = gather(at, positions(at, op.axis), {op.axis}, axes_except(at.out[0].rank(), index_axes));
  const Shape later_axes(at.in[0].rank() - 1 - op.axis, 1);
  return spoiled_unless(reshape(is_in_range(at, op.axis), joined(at.in[1].shape(), later_axes)), slices);
}

Tensors gather_elements(const ir::GatherElements& op, const Site& at) {
  return spoiled_unless(is_in_range(at, op.axis), gather(at, addresses(at, op.axis), axes_of(at.in[0]), {}));
}

ir::Attribute updater(ir::Combine combine, DType dtype) {
  switch (combine) {
    case ir::Combine::kAdd: return combiner("add", dtype);
    case ir::Combine::kMultiply: return combiner("multiply", dtype);
    case ir::Combine::kMax: return combiner("maximum", dtype);
    case ir::Combine::kMin: return combiner("minimum", dtype);
    default: return {"region", fmt::format("^bb0(%a: {0}, %b: {0}): stablehlo.return %b : {0}", spell({dtype}))};
  }
}

Tensors scatter_elements(const ir::ScatterElements& op, const Site& at) {
  const Tensor x = at.in[0];
  const std::string numbers = fmt::format(
      "#stablehlo.scatter<inserted_window_dims = {0}, scatter_dims_to_operand_dims = {0}, index_vector_dim = {1}>",
      listed(axes_of(x)), x.rank());
  const Tensor result = native("stablehlo.scatter", {x, addresses(at, op.axis), at.in[2]}, x.type(),
                               {updater(op.combine, x.dtype()), {"scatter_dimension_numbers", numbers}});
  return spoiled_unless(all_of(is_in_range(at, op.axis)), result);
}

}  // namespace

void add_indexed_forms(Target& target) {
  constexpr DTypes kElements = kNumbers | DTypes{kBool};
  target.add<ir::Gather>({kElements}, gather_slices);
  target.add<ir::GatherElements>({kElements}, gather_elements);
  target.add<ir::ScatterElements>({kElements}, scatter_elements);
}

}  // namespace torchport::stablehlo
