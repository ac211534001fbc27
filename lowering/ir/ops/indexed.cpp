#include "lowering/ir/ops/indexed.h"

#include <algorithm>

namespace torchport::ir {
namespace {

void require_indices(Operands in, int64_t axis) {
  require(in[0].type().has_axis(axis) && in[1].dtype() == kInt64, "cannot index axis {} of {} with {}", axis,
          in[0].type(), in[1].type());
}

}  // namespace

TensorType Gather::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_indices(in, axis);
  TensorType out = in[0].type();
  out.shape.insert(out.shape.erase(out.shape.begin() + axis), in[1].shape().begin(), in[1].shape().end());
  return out;
}

TensorData Gather::fold(Constants in, const TensorType& out) const {
  const std::span<const int64_t> shape = in[0].shape;
  const int64_t size = shape[axis];
  const int64_t outer = product(shape_of(shape.first(axis))).constant();
  const int64_t run = product(shape_of(shape.subspan(axis + 1))).constant() * element_size(out.dtype);
  const Buffer data = in[0].load();
  const Ints indices = in[1].integers();
  std::vector<uint8_t> bytes;
  for (int64_t i = 0; i < outer; ++i) {
    for (const int64_t index : indices) {
      require(-size <= index && index < size, "index {} is out of range for a size of {}", index, size);
      const Bytes picked = data.bytes.subspan((i * size + (index + size) % size) * run, run);
      bytes.insert(bytes.end(), picked.begin(), picked.end());
    }
  }
  return TensorData::contiguous(out.dtype, constants(out.shape), storage_of(Buffer::owning(std::move(bytes))));
}

TensorType GatherElements::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_indices(in, axis);
  require(in[0].rank() == in[1].rank(), "{} and its indices {} differ in rank", in[0].type(), in[1].type());
  return {in[0].dtype(), in[1].shape()};
}

TensorType ScatterElements::infer(Operands in) const {
  require_operands(in, 3, 3);
  const TensorType picked = GatherElements{axis}.infer(in.first(2));
  require(in[2].dtype() == picked.dtype, "cannot scatter {} into {}", in[2].type(), in[0].type());
  unify(picked.shape, in[2].shape());
  return in[0].type();
}

TensorType NonZero::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].dtype() == kBool && in[0].rank() > 0, "cannot list the true elements of {}", in[0].type());
  return {kInt64, {in[0].rank(), count}};
}

}  // namespace torchport::ir
