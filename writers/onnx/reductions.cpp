// The ONNX forms of reductions and matrix products.
//
// ONNX Runtime sums and multiplies integers as doubles, so it loses the low bits of large ones and never wraps. Those
// reductions take other routes.
#include <array>

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/reduce.h"
#include "lowering/ir/ops/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

using By = ir::Reduce::By;

// Whether the sum of `x` stays small, as a count of true elements does.
bool has_small_sum(Tensor x) {
  if (ir::made_by<ir::Cast>(x) == nullptr) return false;
  const DType source = ir::operand_of(x).dtype();
  return source == kBool || (x.dtype() == kInt64 && is_integer(source) && element_size(source) <= 2);
}

Tensor exact_sum(Tensor x, int64_t axis) {
  if (possibly(equal(x.size(axis), 0))) x = pad_axis(x, axis, 1, 0);
  return slice(native("CumSum", {x, axis}, x.type()), axis, x.size(axis) - 1, 1);
}

Tensor exact_product(Tensor x, int64_t axis) {
  const Tensor ones = full(with_size(x.shape(), axis, 1), 1, x.dtype());
  return repeat(x.size(axis), {ones}, [&](const Size& index, const Tensors& so_far) -> Tensors {
    return {so_far[0] * slice(x, axis, index, 1)};
  })[0];
}

// ONNX Runtime takes the mean of any power for a variance, and would put a layer norm in place of what surrounds it.
bool is_unusual_power(Tensor x) {
  const auto* made = ir::made_by<ir::Elementwise>(x);
  return made != nullptr && made->function == ir::Function::kPow && known_number(ir::operand_of(x, 1)) != 2.0;
}

Tensors reduce_node(const ir::Reduce& op, const Site& at) {
  Tensor x = at.in[0];
  if (is_integer(x.dtype()) && (op.by == By::kProduct || (op.by == By::kSum && !has_small_sum(x)))) {
    for (const int64_t axis : op.axes) x = op.by == By::kSum ? exact_sum(x, axis) : exact_product(x, axis);
    return {reshape(x, at.out[0].shape)};
  }
  // The runtime's mean of nothing is 0, not NaN.
  if (op.by == By::kMean && possibly(equal(count_along(x, op.axes), 0))) return {};
  if (op.by == By::kMean && is_unusual_power(x)) return {};
  static constexpr std::array kNames{"ReduceSum", "ReduceProd", "ReduceMax", "ReduceMin", "ReduceMean"};
  const char* name = kNames[static_cast<size_t>(op.by)];
  const ir::Attribute keep_dims{"keepdims", op.keep_dims};
  if (op.by == By::kSum || at.version >= 18) return at.node(name, {x, constant(op.axes)}, {keep_dims});
  return at.node(name, {x}, {{"axes", op.axes}, keep_dims});
}

}  // namespace

void add_reduction_forms(Target& target) {
  target.add<ir::Reduce>({kNumbers}, reduce_node);
  target.add<ir::MatMul>({kNumbers}, [](const ir::MatMul&, const Site& at) { return at.node("MatMul", at.in); });
}

}  // namespace torchport::onnx
