#include "lowering/ir/ops/indexed.h"

#include <algorithm>
#include <array>

#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/sorting.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"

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

// Taking every position in order only changes the shape.
std::optional<Tensor> Gather::simplify(Operands in) const {
  const auto* positions = made_by<Iota>(made_by<Reshape>(in[1]) != nullptr ? operand_of(in[1]) : in[1]);
  if (positions == nullptr || positions->count != in[0].size(axis)) return std::nullopt;
  return emit(Reshape{infer(in).shape}, {in[0]});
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

// Sorting brings the updates for one place together. The last of each run then gathers up the others and is written,
// while those go to a spare place.
Tensors ScatterElements::expand(Operands in) const {
  if (combine == Combine::kReplace) return {};
  const auto combined = [this](Tensor a, Tensor b) {
    using enum Function;
    return apply(std::array{kAdd, kMul, kMax, kMin}.at(static_cast<size_t>(combine) - 1), {a, b});
  };
  const Size size = in[0].size(axis);
  const Size count = in[1].size(axis);
  const Picked sorted = sort(where(in[1] < 0, in[1] + size, in[1]), axis);
  const Tensor places = sorted.first;
  const Tensor totals =
      repeat_halving(count, gather_elements(in[2], axis, sorted.second), [&](Tensor step, Tensor so_far) {
        const Tensor earlier = maximum(iota(count) - step, 0);
        const Tensor is_same_run = take(places, axis, earlier) == places;
        return where(is_same_run & (positions_along(places, axis) >= step),
                     combined(take(so_far, axis, earlier), so_far), so_far);
      });
  const Tensor updates = combined(gather_elements(in[0], axis, places), totals);
  const Tensor targets = where(places == pad_axis(places, axis, -1, 1, -1), size, places);
  return {slice(scatter_elements(pad_axis(in[0], axis, 0, 1), axis, targets, updates), axis, 0, size)};
}

TensorType NonZero::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].dtype() == kBool && in[0].rank() > 0, "cannot list the true elements of {}", in[0].type());
  return {kInt64, {in[0].rank(), count}};
}

}  // namespace torchport::ir
