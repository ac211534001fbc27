// The Caffe2 forms of the operations that make and move elements.
#include "lowering/ir/ops/movement.h"

#include <algorithm>

#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/random.h"
#include "lowering/ir/ops/values.h"
#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {
namespace {

bool is_never_empty(const Shape& shape) {
  return std::ranges::all_of(shape, [](const Size& size) { return certainly(size > 0); });
}

// Unless the operand is empty, 0 keeps its size and -1 takes what is left. That saves computing most shapes.
Tensors reshape_node(const ir::Reshape& op, const Site& at) {
  const Tensor x = at.in[0];
  Shape sizes = op.shape;
  for (int64_t axis = 0; axis < std::ssize(sizes) && is_never_empty(op.shape); ++axis) {
    if (sizes[axis].is_constant()) continue;
    if (axis < x.rank() && x.size(axis) == sizes[axis]) sizes[axis] = 0;
    else if (std::ranges::count(sizes, Size(-1)) == 0) sizes[axis] = -1;
  }
  if (is_static(sizes)) return {first_of("Reshape", {x}, at.out[0], 1, {{"shape", constants(sizes)}})};
  return {first_of("Reshape", {x, tensor_of_sizes(sizes)}, at.out[0], 1, {})};
}

// `Expand` is only for numbers. It also takes the larger of two sizes, so it would turn 0 into 1.
Tensors broadcast_node(const ir::Broadcast& op, const Site& at) {
  Tensor x = at.in[0];
  if (kNumbers.has(x.dtype()) && is_never_empty(op.shape)) return at.node("Expand", {x, tensor_of_sizes(op.shape)});
  x = reshape(x, joined(Shape(op.shape.size() - x.rank(), 1), x.shape()));
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (x.size(axis) != op.shape[axis]) x = take(x, axis, iota(op.shape[axis]) * (x.size(axis) > 1).bit());
  return {x};
}

// `Slice` has no step. It takes bounds for the axes before its own too, and -1 is the end.
Tensors slice_node(const ir::Slice& op, const Site& at) {
  const Tensor x = at.in[0];
  if (op.step != 1) return {take(x, op.axis, iota(op.length) * op.step + op.start)};
  const Size size = x.size(op.axis);
  const Size start = certainly(op.length > 0) ? op.start : min(max(op.start, 0), size);
  const auto bound = [&](const Size& place) {
    return !place.is_constant() && (place - size).is_constant() ? place - size - 1 : place;
  };
  const Shape starts = joined(Shape(op.axis, 0), {bound(start)});
  const Shape ends = joined(Shape(op.axis, -1), {bound(start + op.length)});
  if (!is_static(joined(starts, ends))) return at.node("Slice", {x, tensor_of_sizes(starts), tensor_of_sizes(ends)});
  return at.node("Slice", {x}, {{"starts", constants(starts)}, {"ends", constants(ends)}});
}

Tensors gather_elements_node(const ir::GatherElements& op, const Site& at) {
  Tensor x = at.in[0];
  if (x.rank() == 1) return {take(x, 0, at.in[1])};
  for (const int64_t axis : axes_except(x.rank(), {op.axis})) x = slice(x, axis, 0, at.in[1].size(axis));
  const Tensor indices = move_axis(at.in[1], op.axis, -1);
  const Tensor picked = native("Gather", {move_axis(x, op.axis, -1), indices}, {x.dtype(), indices.shape()},
                               {{"axis", x.rank() - 1}, {"match_outer", 1}, {"wrap_indices", 1}});
  return {move_axis(picked, -1, op.axis)};
}

// On flat tensors, since `Scatter` takes neither negative indices nor fewer rows of them than there are of data.
Tensors scatter_node(const ir::ScatterElements& op, const Site& at) {
  const Tensor x = flatten(at.in[0]);
  const Tensor numbers = iota(x.numel());
  const Tensor places = flatten(gather_elements(reshape(numbers, at.out[0].shape), op.axis, at.in[1]));
  const Tensor updates = flatten(at.in[2]);
  const auto with = [&](const char* name, const Tensors& in, const ir::Attributes& attributes = {}) {
    return Tensors{reshape(native(name, in, x.type(), attributes), at.out[0].shape)};
  };
  if (op.combine == Combine::kReplace) return with("Scatter", {x, places, updates}, {{"axis", 0}});
  if (op.combine != Combine::kAdd || x.dtype() != kFloat32) return {};
  return with("UnsortedSegmentSum", {concat({x, updates}, 0), cast(concat({numbers, places}, 0), kInt32)});
}

Tensors nonzero_node(const ir::NonZero& op, const Site& at) {
  const Tensor mask = at.in[0];
  Tensor places = native("BooleanMask", {iota(mask.numel()), flatten(mask)}, {kInt64, {op.count}});
  Tensors rows(mask.rank());
  for (int64_t axis = mask.rank() - 1; axis > 0; --axis) {
    rows[axis] = fmod(places, mask.size(axis));
    places = trunc_div(places, mask.size(axis));
  }
  rows[0] = places;
  return {stack(rows, 0)};
}

Tensors random_node(const ir::Random& op, const Site& /*at*/) {
  const char* name = op.distribution == ir::Random::Distribution::kUniform ? "UniformFill" : "GaussianFill";
  const Shape flat{product(op.shape)};
  const Tensor drawn = native(name, {tensor_of_sizes(flat)}, {kFloat32, flat}, {{"input_as_shape", 1}});
  return {cast(reshape(drawn, op.shape), op.dtype)};
}

}  // namespace

void add_movement_forms(Target& target) {
  target.add<ir::Reshape>({kAnyType}, reshape_node);
  target.add<ir::Broadcast>({kAnyType}, broadcast_node);
  target.add<ir::Slice>({kAnyType}, slice_node);
  target.add<ir::GatherElements>({kAnyType}, gather_elements_node);
  target.add<ir::ScatterElements>({kAnyType}, scatter_node);
  target.add<ir::NonZero>({kBools}, nonzero_node);
  target.add<ir::Random>({kFloats}, random_node);
  target.add<ir::Iota>({kInts}, [](const ir::Iota& op, const Site& at) { return at.node("Range", {op.count}); });
  target.add<ir::ShapeOf>({kAnyType}, [](const ir::ShapeOf& op, const Site& at) {
    const Ints axes = axes_of(at.in[0]);
    return at.node("Shape", at.in, {{"axes", Ints(&axes[op.first], &axes[op.first] + op.count)}});
  });
  target.add<ir::Transpose>({kNumbers}, [](const ir::Transpose& op, const Site& at) {
    return at.node("Transpose", at.in, {{"axes", op.order}});
  });
  target.add<ir::Split>({kAnyType}, [](const ir::Split& op, const Site& at) {
    return at.node("Split", at.in, {{"axis", op.axis}, {"split", op.lengths}});
  });
  target.add<ir::Concat>({kAnyType}, [](const ir::Concat& op, const Site& at) {
    return Tensors{first_of("Concat", at.in, at.out[0], 1, {{"axis", op.axis}})};
  });
  target.add<ir::Gather>({kAnyType}, [](const ir::Gather& op, const Site& at) {
    return at.node("Gather", at.in, {{"axis", op.axis}, {"wrap_indices", 1}});
  });
}

}  // namespace torchport::caffe2
