// The ONNX forms of the operations that move elements.
//
// ONNX takes shapes and bounds as tensors, and a size that is symbolic costs nodes to compute. So these forms use
// ONNX's shorthands, such as "keep this size" and "third from the end", wherever they are certain to mean the same.
#include "lowering/ir/ops/movement.h"

#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/pixel_shuffle.h"
#include "lowering/ir/ops/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

constexpr int64_t kOpenEnd = std::numeric_limits<int64_t>::max();

// The axes of size 1 that `longer` has beyond `shorter`, if the two differ in nothing else.
std::optional<Ints> extra_axes(const Shape& longer, const Shape& shorter) {
  Ints axes;
  auto next = shorter.begin();
  for (int64_t axis = 0; axis < std::ssize(longer); ++axis) {
    if (next != shorter.end() && longer[axis] == *next) ++next;
    else if (longer[axis] == 1) axes.push_back(axis);
    else return std::nullopt;
  }
  return next == shorter.end() ? std::optional(axes) : std::nullopt;
}

bool is_positive(const Size& size) { return certainly(size > 0); }

// In a `Reshape`, 0 keeps the operand's size and -1 takes what is left. Gives nothing if a size that has to be computed
// could come out as 0, and be misread.
std::optional<Shape> shorthand(const Shape& from, const Shape& to) {
  Shape sizes = to;
  bool has_rest = false;
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (to[axis].is_constant()) continue;
    if (axis < from.size() && from[axis] == to[axis]) sizes[axis] = 0;
    else if (!has_rest && std::ranges::all_of(with_size(to, axis, 1), is_positive)) sizes[axis] = -1;
    else if (!is_positive(to[axis])) return std::nullopt;
    has_rest |= sizes[axis] == -1;
  }
  // ONNX Runtime turns a lone computed size into -1, which an empty tensor leaves undefined.
  return is_static(sizes) || std::ranges::all_of(to, is_positive) ? std::optional(sizes) : std::nullopt;
}

Tensors reshape_node(const ir::Reshape& op, const Site& at) {
  const Tensor x = at.in[0];
  if (const auto axes = extra_axes(op.shape, x.shape())) return at.node("Unsqueeze", {x, constant(*axes)});
  if (const auto axes = extra_axes(x.shape(), op.shape)) return at.node("Squeeze", {x, constant(*axes)});
  if (product(op.shape) == 0) return {zeros(op.shape, x.dtype())};
  if (const auto sizes = shorthand(x.shape(), op.shape)) return at.node("Reshape", {x, tensor_of_sizes(*sizes)});
  if (at.version >= 14) return at.node("Reshape", {x, tensor_of_sizes(op.shape)}, {{"allowzero", 1}});
  // Here 0 always keeps a size, so first make every size of an empty tensor 0.
  const Shape ones(op.shape.size(), 1);
  const Tensor column = ir::emit(ir::Reshape{with_size(ones, 0, x.numel())}, {x});
  const Tensor hollow = broadcast_to(column, with_size(Shape(ones.size(), min(x.numel(), 1)), 0, x.numel()));
  return at.node("Reshape", {hollow, tensor_of_sizes(op.shape)});
}

Tensors expand_node(const ir::Broadcast& op, const Site& at) {
  const Shape& from = at.in[0].shape();
  Shape sizes = op.shape;
  for (size_t back = 1; back <= from.size(); ++back)
    if (from[from.size() - back] == sizes[sizes.size() - back]) sizes[sizes.size() - back] = 1;
  return at.node("Expand", {at.in[0], tensor_of_sizes(sizes)});
}

// The number that a Python slice would have for `position`, going by what it is once every symbol is large.
std::optional<int64_t> python_bound(const Size& position, const Size& size) {
  const auto once_large = [](const Size& value) {
    return substitute(value,
                      [](const Size& symbol) { return Size::symbol("large " + symbol.name(), {1 << 20, 1 << 30}); });
  };
  if (const Size from_front = once_large(position); from_front.is_constant()) return from_front.constant();
  const Size from_back = once_large(position - size);
  if (!from_back.is_constant()) return std::nullopt;
  return from_back.constant() < 0 ? from_back.constant() : kOpenEnd;
}

// ONNX's bounds are as forgiving as Python's.
std::pair<Size, Size> slice_bounds(const ir::Slice& op, const Size& size) {
  const Size end = op.start + op.length * op.step;
  if (op.step < 0 && op.start == size - 1 && op.length == size) return {-1, -kOpenEnd};
  if (op.step < 0) return {max(op.start, 0), max(op.start, 0) + op.length * op.step - size};
  const std::optional<int64_t> from = python_bound(op.start, size);
  const std::optional<int64_t> to = certainly(end >= size) ? kOpenEnd : python_bound(end, size);
  if (from) {
    for (const int64_t guess : {to.value_or(kOpenEnd), kOpenEnd})
      if (const SliceBounds python(size, *from, guess, op.step); python.start == op.start && python.length == op.length)
        return {*from, guess};
  }
  if (!is_positive(op.length)) return {op.start, end};
  const auto simplest = [&](const Size& at) { return (at - size).is_constant() ? at - size : at; };
  return {simplest(op.start), certainly(end >= size) ? kOpenEnd : simplest(end)};
}

// One node also does the slices of other axes that came just before.
Tensors slice_node(const ir::Slice& op, const Site& at) {
  Tensor x = at.in[0];
  Shape starts;
  Shape ends;
  Ints axes;
  Ints steps;
  for (const ir::Slice* cut = &op;; x = ir::operand_of(x)) {
    const auto [start, end] = slice_bounds(*cut, x.size(cut->axis));
    starts.push_back(start);
    ends.push_back(end);
    axes.push_back(cut->axis);
    steps.push_back(cut->step);
    cut = ir::made_by<ir::Slice>(x);
    if (cut == nullptr || std::ranges::count(axes, cut->axis) > 0) break;
  }
  return at.node("Slice", {x, tensor_of_sizes(starts), tensor_of_sizes(ends), constant(axes), constant(steps)});
}

Tensors shape_node(const ir::ShapeOf& op, const Site& at) {
  const int64_t rank = at.in[0].rank();
  if (op.count == rank) return at.node("Shape", at.in);
  if (at.version >= 15) return at.node("Shape", at.in, {{"start", op.first}, {"end", op.first + op.count}});
  return {slice(ir::emit(ir::ShapeOf{0, rank}, at.in), 0, op.first, op.count)};
}

Tensors scatter_node(const ir::ScatterElements& op, const Site& at) {
  using enum ir::Combine;
  if (op.combine == kReplace) return at.node("ScatterElements", at.in, {{"axis", op.axis}});
  if (at.version < (op.combine <= kMultiply ? 16 : 18)) return {};
  const char* reduction = op.combine == kAdd        ? "add"
                          : op.combine == kMultiply ? "mul"
                          : op.combine == kMax      ? "max"
                                                    : "min";
  return at.node("ScatterElements", at.in, {{"axis", op.axis}, {"reduction", reduction}});
}

}  // namespace

void add_movement_forms(Target& target) {
  target.add<ir::Reshape>({kAnyType}, reshape_node);
  target.add<ir::Broadcast>({kFloats | kAllInts | DTypes{kBool, kString}}, expand_node);
  target.add<ir::Slice>({kAnyType}, slice_node);
  target.add<ir::ShapeOf>({kAnyType}, shape_node);
  target.add<ir::ScatterElements>({kAllInts | DTypes{kFloat32, kFloat64}}, scatter_node);
  target.add<ir::Transpose>({kAnyType}, [](const ir::Transpose& op, const Site& at) {
    return at.node("Transpose", at.in, {{"perm", op.order}});
  });
  target.add<ir::Split>({kAnyType}, [](const ir::Split& op, const Site& at) {
    return at.node("Split", {at.in[0], constant(op.lengths)}, {{"axis", op.axis}});
  });
  target.add<ir::Concat>(
      {kAnyType}, [](const ir::Concat& op, const Site& at) { return at.node("Concat", at.in, {{"axis", op.axis}}); });
  target.add<ir::Pad>({kNumbers | kBytes | DTypes{kBool}}, [](const ir::Pad& op, const Site& at) {
    return at.node("Pad", {at.in[0], tensor_of_sizes(joined(op.before, op.after)), at.in[1]});
  });
  target.add<ir::Gather>(
      {kAnyType}, [](const ir::Gather& op, const Site& at) { return at.node("Gather", at.in, {{"axis", op.axis}}); });
  target.add<ir::GatherElements>({kAnyType}, [](const ir::GatherElements& op, const Site& at) {
    return at.node("GatherElements", at.in, {{"axis", op.axis}});
  });
  target.add<ir::PixelShuffle>({kFloats}, [](const ir::PixelShuffle& op, const Site& at) {
    return at.node("DepthToSpace", at.in, {{"blocksize", op.factor}, {"mode", "CRD"}});
  });
  target.add<ir::NonZero>({{kBool}}, [](const ir::NonZero&, const Site& at) { return at.node("NonZero", at.in); });
  target.add<ir::Iota>({kAnyType},
                       [](const ir::Iota& op, const Site& at) { return at.node("Range", {0, op.count, 1}); });
}

}  // namespace torchport::onnx
