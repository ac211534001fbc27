// The ONNX forms of softmax, running sums and ordering.
#include "lowering/ir/ops/along_axis.h"

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {

namespace {

// PyTorch adds up in float64. ONNX Runtime stays in the dtype given, and over a long axis its errors would show.
Tensors running_sum_node(const ir::CumSum& op, const Site& at) {
  constexpr int64_t kLongestNarrow = 256;
  const Tensor x = at.in[0];
  if (x.dtype() != kFloat32 || certainly(x.size(op.axis) <= kLongestNarrow)) return at.node("CumSum", {x, op.axis});
  return {cast(ir::emit(op, {cast(x, kFloat64)}), kFloat32)};
}

}  // namespace

void add_along_axis_forms(Target& target) {
  target.add<ir::Softmax>({kFloats}, [](const ir::Softmax& op, const Site& at) {
    return at.node(op.is_log ? "LogSoftmax" : "Softmax", at.in, {{"axis", op.axis}});
  });
  target.add<ir::CumSum>({kInts | DTypes{kFloat32, kFloat64}}, running_sum_node);
  target.add<ir::ArgExtreme>({kNumbers}, [](const ir::ArgExtreme& op, const Site& at) {
    return at.node(op.largest ? "ArgMax" : "ArgMin", at.in, {{"axis", op.axis}});
  });
  target.add<ir::TopK>({kNumbers}, [](const ir::TopK& op, const Site& at) -> Tensors {
    const TensorType values{at.in[0].dtype(), at.out[0].shape};
    return {native_all("TopK", {at.in[0], tensor_of_sizes({op.k})}, {values, at.out[0]},
                       {{"axis", op.axis}, {"largest", op.largest}})[1]};
  });
}

}  // namespace torchport::onnx
