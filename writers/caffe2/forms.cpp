#include "writers/caffe2/forms.h"

namespace torchport::caffe2 {

int64_t data_type(DType dtype) {
  static const std::map<DType, int64_t> numbers{{kFloat32, 1}, {kInt32, 2},    {kString, 4},  {kBool, 5},
                                                {kUInt8, 6},   {kInt8, 7},     {kUInt16, 8},  {kInt16, 9},
                                                {kInt64, 10},  {kFloat16, 12}, {kFloat64, 13}};
  require(numbers.contains(dtype), "Caffe2 has no {} tensors", dtype);
  return numbers.at(dtype);
}

Tensor first_of(std::string name, const Tensors& inputs, TensorType result, size_t extra, ir::Attributes attributes) {
  ir::TensorTypes results{std::move(result)};
  results.resize(1 + extra);
  return native_all(std::move(name), inputs, std::move(results), std::move(attributes)).front();
}

const Target& all_forms() {
  static const Target forms = [] {
    Target target;
    add_elementwise_forms(target);
    add_layer_forms(target);
    add_movement_forms(target);
    add_reduction_forms(target);
    add_word_forms(target);
    return target;
  }();
  return forms;
}

}  // namespace torchport::caffe2
