// The ONNX forms of quantization.
#include "lowering/ir/ops/quantized.h"

#include <algorithm>

#include "lowering/ir/build/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

Tensors linear_node(const char* name, int64_t axis, const Site& at) {
  return at.node(name, at.in, at.in[1].rank() == 0 ? ir::Attributes() : ir::Attributes{{"axis", axis}});
}

// ONNX wants the zero point of int32 to be 0, and the kernels that runtimes fuse want one for all channels.
Tensors dequantize_node(const ir::Dequantize& op, const Site& at) {
  const Tensor zero_point = at.in[2];
  const bool is_wide = zero_point.dtype() == kInt32;
  if (zero_point.dtype() != at.in[0].dtype()) return {};
  if (is_wide || zero_point.rank() > 0) {
    const Ints zeros = known_data(zero_point) != nullptr ? known_data(zero_point)->integers() : Ints();
    if (zeros.empty() || std::ranges::count(zeros, is_wide ? 0 : zeros[0]) != std::ssize(zeros)) return {};
  }
  return linear_node("DequantizeLinear", op.axis, at);
}

}  // namespace

void add_quantized_forms(Target& target) {
  target.add<ir::Quantize>({{kFloat32}}, [](const ir::Quantize& op, const Site& at) {
    return kBytes.has(at.out[0].dtype) ? linear_node("QuantizeLinear", op.axis, at) : Tensors();
  });
  target.add<ir::Dequantize>({kBytes | DTypes{kInt32}}, dequantize_node);
  target.add<ir::IntegerMatMul>(
      {kBytes}, [](const ir::IntegerMatMul&, const Site& at) { return at.node("MatMulInteger", at.in); });
}

}  // namespace torchport::onnx
