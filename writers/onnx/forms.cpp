#include "writers/onnx/forms.h"

#include <algorithm>
#include <array>

namespace torchport::onnx {
namespace {

// In the order of `TensorProto.DataType`, from 1.
constexpr std::array kNumbered{kFloat32,  kUInt8,        kInt8,           kUInt16,     kInt16,
                               kInt32,    kInt64,        kString,         kBool,       kFloat16,
                               kFloat64,  kUInt32,       kUInt64,         kComplex64,  kComplex128,
                               kBFloat16, kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2, kFloat8E5M2Fnuz};

}  // namespace

int64_t data_type(DType dtype) {
  const auto* found = std::ranges::find(kNumbered, dtype);
  require(found != kNumbered.end(), "ONNX has no {} tensors", dtype);
  return found - kNumbered.begin() + 1;
}

DType dtype_numbered(int64_t number) {
  require(1 <= number && number <= std::ssize(kNumbered), "ONNX's element type {} is not supported", number);
  return kNumbered[number - 1];
}

const Target& all_forms() {
  static const Target forms = [] {
    Target target;
    add_along_axis_forms(target);
    add_boundary_forms(target);
    add_elementwise_forms(target);
    add_filling_forms(target);
    add_image_forms(target);
    add_layer_forms(target);
    add_fourier_forms(target);
    add_quantized_forms(target);
    add_movement_forms(target);
    add_reduction_forms(target);
    add_word_forms(target);
    return target;
  }();
  return forms;
}

}  // namespace torchport::onnx
