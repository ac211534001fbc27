#include "readers/nnapi/tensors.h"

namespace torchport::nnapi {

const Tensors::Value& Tensors::computed(uint32_t index) const {
  require(values_[index].has_value(), "the NNAPI model is corrupted: operand {} is used before it has a value", index);
  return *values_[index];
}

Layout Tensors::layout_of(uint32_t index) const {
  return blob.operands[index].value ? Layout::kAsInBlob : computed(index).layout;
}

aten::Operand Tensors::get(uint32_t index, Layout layout) {
  const Blob::Operand& operand = blob.operands[index];
  if (layout != layout_of(index))
    return layout == Layout::kTurned ? get_permuted(index, kToChannelsFirst)
                                     : emitter.add("aten::permute", {computed(index).real, list(kToChannelsLast)});
  return operand.value ? dequantize(index, literal(heap_.make(*operand.value))) : computed(index).real;
}

aten::Operand Tensors::get_permuted(uint32_t index, const Ints& order) {
  const Blob::Operand& operand = blob.operands[index];
  require(operand.shape.size() <= order.size(), "the NNAPI model is corrupted: operand {} has too many axes", index);
  const size_t missing = order.size() - operand.shape.size();
  if (operand.value) {  // Permuted before it is dequantized, so that it can stay 8-bit.
    Ints shape = operand.shape;
    shape.insert(shape.begin(), missing, 1);
    return dequantize(index, literal(heap_.make(operand.value->reshape(shape).permute(order))));
  }
  aten::Operand real = get(index, Layout::kAsInBlob);
  for (size_t i = 0; i < missing; ++i) real = emitter.add("aten::unsqueeze", {real, literal(int64_t{0})});
  return emitter.add("aten::permute", {real, list(order)});
}

void Tensors::set(uint32_t index, aten::Operand real, Layout layout) {
  require(layout == Layout::kAsInBlob || blob.operands[index].shape.size() == 4,
          "the NNAPI model is corrupted: operand {} should be an image", index);
  values_[index] = {real, layout};
}

aten::Operand Tensors::quantize(uint32_t index, aten::Operand real) {
  const Blob::Operand& operand = blob.operands[index];
  if (!is_quantized(operand.dtype)) return real;
  return emitter.add("aten::quantize_per_tensor", {real, literal(operand.scale), literal(operand.zero_point),
                                                   literal(static_cast<int64_t>(operand.dtype))});
}

aten::Operand Tensors::dequantize(uint32_t index, aten::Operand stored) {
  return is_quantized(blob.operands[index].dtype) ? emitter.add("aten::dequantize", {stored}) : stored;
}

aten::Operand Tensors::list(const Ints& numbers) {
  return literal(heap_.make(Sequence{{numbers.begin(), numbers.end()}}));
}

}  // namespace torchport::nnapi
