// The aten values that stand for a blob's tensors while it is translated.
//
// NNAPI images are mostly NHWC, and aten's operators want NCHW. Permuting round each operator would fill the graph with
// transposes, so a value remembers which way it lies, and is turned only for an operation that needs the other.
//
// A quantized operand is computed in float32 and rounded to its scale by quantizing and dequantizing it.
#pragma once

#include "readers/emitter.h"
#include "readers/nnapi/blob.h"

namespace torchport::nnapi {

/// `kTurned` is NCHW for an operand that the blob has as NHWC.
enum class Layout : uint8_t { kAsInBlob, kTurned };

class Tensors {
 public:
  Tensors(const Blob& blob, Emitter& emitter, Heap& heap)
      : blob(blob), emitter(emitter), heap_(heap), values_(blob.operands.size()) {}

  /// The way that a computed operand lies now.
  Layout layout_of(uint32_t index) const;
  /// The operand's real values. To be turned, one of lower rank first gains leading axes, as in broadcasting.
  aten::Operand get(uint32_t index, Layout layout);
  /// The same for a weight, with its axes in this order.
  aten::Operand get_permuted(uint32_t index, const Ints& order);
  void set(uint32_t index, aten::Operand real, Layout layout);

  /// The quantized tensor for these real values, if the operand is quantized.
  aten::Operand quantize(uint32_t index, aten::Operand real);
  aten::Operand dequantize(uint32_t index, aten::Operand stored);
  aten::Operand list(const Ints& numbers);

  const Blob& blob;
  Emitter& emitter;

 private:
  struct Value {
    aten::Operand real;
    Layout layout;
  };

  const Value& computed(uint32_t index) const;

  Heap& heap_;
  std::vector<std::optional<Value>> values_;
};

inline const Ints kToChannelsFirst{0, 3, 1, 2};
inline const Ints kToChannelsLast{0, 2, 3, 1};

}  // namespace torchport::nnapi
