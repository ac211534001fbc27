// The Caffe2 forms of reductions, matrix products, softmax and ordering.
#include <array>

#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/along_axis.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/reduce.h"
#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {
namespace {

Tensors reduce_node(const ir::Reduce& op, const Site& at) {
  using enum ir::Reduce::By;
  const Tensor x = at.in[0];
  if (op.by == kProduct) return {};
  if (op.by == kMean && (x.dtype() != kFloat32 || possibly(equal(count_along(x, op.axes), 0)))) return {};
  // Only over the last axes does an infinity survive `ReduceMax` and `ReduceMin`.
  const Ints trailing = sorted_axes(x, last_axes(std::ssize(op.axes)));
  if ((op.by == kMax || op.by == kMin) && op.axes != trailing) {
    Ints order = axes_except(x.rank(), op.axes);
    order.insert(order.end(), op.axes.begin(), op.axes.end());
    return {reshape(ir::emit(ir::Reduce{op.by, trailing}, {permute(x, order)}), at.out[0].shape)};
  }
  static constexpr std::array kNames{"ReduceSum", "", "ReduceMax", "ReduceMin", "ReduceMean"};
  return at.node(kNames[static_cast<size_t>(op.by)], {x}, {{"axes", op.axes}, {"keepdims", op.keep_dims}});
}

// The product can read its second operand transposed, which saves a copy of keys or of a tied weight.
Tensors matmul_node(const ir::MatMul& /*op*/, const Site& at) {
  const Tensor b = at.in[1];
  Ints swapped = axes_of(b);
  std::swap(swapped[b.rank() - 2], swapped[b.rank() - 1]);
  const auto* turn = ir::made_by<ir::Transpose>(b);
  const bool is_transposed = turn != nullptr && turn->order == swapped;
  return at.node("BatchMatMul", {at.in[0], is_transposed ? ir::operand_of(b) : b},
                 {{"broadcast", 1}, {"trans_b", is_transposed}});
}

// `Softmax` normalizes all the axes from its own on together.
Tensors softmax_node(const ir::Softmax& op, const Site& at) {
  if (op.is_log) return {};
  const Tensor x = move_axis(at.in[0], op.axis, -1);
  return {move_axis(native("Softmax", {x}, x.type(), {{"axis", x.rank() - 1}}), -1, op.axis)};
}

// `TopK` gives only the largest, and at least one.
Tensors top_k_of_floats(const ir::TopK& op, const Site& at) {
  const Size count = max(op.k, 1);
  const Shape shape = with_size(at.out[0].shape, op.axis, count);
  const Tensors both = native_all("TopK", {op.largest ? at.in[0] : -at.in[0], tensor_of_sizes({count})},
                                  {{kFloat32, shape}, {kInt64, shape}}, {{"axis", op.axis}});
  return {slice(both[1], op.axis, 0, op.k)};
}

// A radix sort, by digits that float32 holds exactly.
Tensors top_k_of_integers(const ir::TopK& op, const Site& at) {
  constexpr int64_t kBase = 1 << 22;
  const Tensor low = cast(at.in[0], kInt64);
  const Tensor middle = trunc_div(low - low % kBase, kBase);
  const Tensor high = trunc_div(middle - middle % kBase, kBase);
  const auto order_of = [&](Tensor digits) {
    return ir::emit(ir::TopK{op.axis, digits.size(op.axis), op.largest}, {cast(digits, kFloat32)});
  };
  Tensor order = order_of(low % kBase);
  for (const Tensor& digits : {middle % kBase, high})
    order = gather_elements(order, op.axis, order_of(gather_elements(digits, op.axis, order)));
  return {slice(order, op.axis, 0, op.k)};
}

Tensors top_k_of_doubles(const ir::TopK& op, const Site& at) {
  const Tensor x = at.in[0];
  const Tensors both = native_all(kAten, {x}, {x.type(), {kInt64, x.shape()}},
                                  {{"operator", "sort"}, {"dim", op.axis}, {"descending", op.largest}});
  return {slice(both[1], op.axis, 0, op.k)};
}

}  // namespace

void add_reduction_forms(Target& target) {
  target.add<ir::Reduce>({kNumbers}, reduce_node);
  target.add<ir::MatMul>({kFloat}, matmul_node);
  target.add<ir::MatMul>({kDouble | kInts}, [](const ir::MatMul&, const Site& at) {
    return at.node(kAten, at.in, {{"operator", "matmul"}});
  });
  target.add<ir::Softmax>({kFloat}, softmax_node);
  target.add<ir::ArgExtreme>({kNumbers}, [](const ir::ArgExtreme& op, const Site& at) {
    return at.node(op.largest ? "ArgMax" : "ArgMin", at.in, {{"axis", op.axis}});
  });
  target.add<ir::TopK>({kFloat}, top_k_of_floats);
  target.add<ir::TopK>({kInts}, top_k_of_integers);
  target.add<ir::TopK>({kDouble}, top_k_of_doubles);
}

}  // namespace torchport::caffe2
