// The StableHLO forms of the operations that move elements, and of those that measure and count.
#include "lowering/ir/ops/movement.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/values.h"
#include "writers/stablehlo/forms.h"

namespace torchport::stablehlo {
namespace {

// For an operator whose only sizes are those of its result.
Tensors shaped(const std::string& name, const Site& at, const ir::Attributes& attributes = {}) {
  if (is_static(at.out[0].shape)) return at.node("stablehlo." + name, at.in, attributes);
  Tensors operands = at.in;
  operands.push_back(tensor_of_sizes(at.out[0].shape));
  return at.node("stablehlo.dynamic_" + name, operands, attributes);
}

Tensors broadcast_in_dim(const ir::Broadcast& /*op*/, const Site& at) {
  Ints axes = axes_of(at.in[0]);
  for (int64_t& axis : axes) axis += at.out[0].rank() - at.in[0].rank();
  return shaped("broadcast_in_dim", at, {{"broadcast_dimensions", axes}});
}

Tensors slice_node(const ir::Slice& op, const Site& at) {
  const Tensor x = at.in[0];
  if (comes_from_data(op.start)) return {take(x, op.axis, iota(op.length) * op.step + op.start)};
  if (op.step < 0) {
    const Tensor forwards = slice(x, op.axis, op.start + (op.length - 1) * op.step, op.length, -op.step);
    return at.node("stablehlo.reverse", {forwards}, {{"dimensions", Ints{op.axis}}});
  }
  // Both bounds have to lie within the axis, even those of an empty slice.
  const Size size = x.size(op.axis);
  const Size start = possibly(equal(op.length, 0)) ? min(max(op.start, 0), size) : op.start;
  const Size end = op.step == 1 ? start + op.length : min(start + op.length * op.step, size);
  const Shape starts = with_size(Shape(x.rank(), 0), op.axis, start);
  const Shape ends = with_size(x.shape(), op.axis, end);
  const Ints steps = constants(with_size(Shape(x.rank(), 1), op.axis, op.step));
  if (!is_static(joined(starts, ends)))
    return at.node("stablehlo.real_dynamic_slice",
                   {x, tensor_of_sizes(starts), tensor_of_sizes(ends), constant(steps)});
  return at.node("stablehlo.slice", {x},
                 {{"start_indices", constants(starts)}, {"limit_indices", constants(ends)}, {"strides", steps}});
}

Tensors update_node(const ir::UpdateSlice& op, const Site& at) {
  if (op.step != 1) return {};
  Tensors operands = at.in;
  for (const int64_t axis : axes_of(at.in[0])) operands.emplace_back(axis == op.axis ? op.start : 0);
  return at.node("stablehlo.dynamic_update_slice", operands);
}

Tensors pad_node(const ir::Pad& op, const Site& at) {
  if (!is_static(joined(op.before, op.after))) return {};
  return at.node("stablehlo.pad", at.in,
                 {{"edge_padding_low", constants(op.before)},
                  {"edge_padding_high", constants(op.after)},
                  {"interior_padding", Ints(op.before.size(), 0)}});
}

Tensors measure(const ir::ShapeOf& op, const Site& at) {
  Tensors sizes;
  for (int64_t axis = op.first; axis < op.first + op.count; ++axis)
    sizes.push_back(cast(native("stablehlo.get_dimension_size", at.in, {kInt32}, {{"dimension", axis}}), kInt64));
  return {stack(sizes, 0)};
}

}  // namespace

void add_movement_forms(Target& target) {
  target.add<ir::Broadcast>({kAnyType}, broadcast_in_dim);
  target.add<ir::Slice>({kAnyType}, slice_node);
  target.add<ir::UpdateSlice>({kAnyType}, update_node);
  target.add<ir::Pad>({kAnyType}, pad_node);
  target.add<ir::ShapeOf>({kAnyType}, measure);
  target.add<ir::Reshape>({kAnyType}, [](const ir::Reshape&, const Site& at) { return shaped("reshape", at); });
  target.add<ir::Iota>({kAnyType},
                       [](const ir::Iota&, const Site& at) { return shaped("iota", at, {{"iota_dimension", 0}}); });
  target.add<ir::Transpose>({kAnyType}, [](const ir::Transpose& op, const Site& at) {
    return at.node("stablehlo.transpose", at.in, {{"permutation", op.order}});
  });
  target.add<ir::Concat>({kAnyType}, [](const ir::Concat& op, const Site& at) {
    return at.node("stablehlo.concatenate", at.in, {{"dimension", op.axis}});
  });
}

}  // namespace torchport::stablehlo
