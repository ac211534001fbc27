#include "lowering/ir/tensor.h"

#include "lowering/ir/build/values.h"

namespace torchport {

Tensor::Tensor(const Size& number) : Tensor(tensor_of_sizes({number}, {}).as_number()) {}
Tensor::Tensor(const Condition& truth) : Tensor(tensor_of_sizes({truth.bit()}, {}, kBool).as_number()) {}

Tensor Tensor::of_float(double number) {
  return constant(TensorData::of(kFloat64, {}, std::vector{number})).as_number();
}
Tensor Tensor::of_integer(DType dtype, int64_t number) {
  return constant(TensorData::of(dtype, {}, Ints{number})).as_number();
}

int64_t Tensor::axis(int64_t dim) const { return wrap_axis(dim, std::max<int64_t>(rank(), 1)); }
Size Tensor::size(int64_t dim) const { return rank() == 0 && axis(dim) == 0 ? 1 : shape()[axis(dim)]; }

int64_t wrap_axis(int64_t dim, int64_t count) {
  require(-count <= dim && dim < count, "there is no axis {} among {}", dim, count);
  return dim < 0 ? dim + count : dim;
}

}  // namespace torchport
