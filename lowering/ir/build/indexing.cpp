#include "lowering/ir/build/indexing.h"

#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport {
namespace {

Tensor as_indices(Tensor indices) {
  require(is_integer(indices.dtype()), "indices cannot be {}", indices.dtype());
  return cast(indices, kInt64);
}

}  // namespace

Tensor gather_elements(Tensor x, int64_t axis, Tensor indices) {
  if (indices.numel() == 0) return zeros(indices.shape(), x.dtype());
  return ir::emit(ir::GatherElements{x.axis(axis)}, {x, as_indices(indices)});
}

Tensor scatter_elements(Tensor x, int64_t axis, Tensor indices, Tensor updates, Combine combine) {
  if (indices.numel() == 0) return x;
  updates = broadcast_to(cast(updates, x.dtype()), indices.shape());
  const auto scatter = [&](Tensor into, Tensor values, Combine how) {
    return ir::emit(ir::ScatterElements{x.axis(axis), how}, {into, as_indices(indices), values});
  };
  if (is_complex(x.dtype()) && combine <= Combine::kAdd) {
    const Tensor real_part = scatter(real(x), real(updates), combine);
    return make_complex(real_part, scatter(imag(x), imag(updates), combine));
  }
  // Runtimes may overlook a NaN when they compare, but never when they add.
  const Tensor result = scatter(x, updates, combine);
  if (combine < Combine::kMax || !is_floating(x.dtype())) return result;
  return scatter(masked_fill(result, is_nan(x), kNan), masked_fill(updates, !is_nan(updates), 0), Combine::kAdd);
}

Tensor put(Tensor x, int64_t axis, Tensor indices, Tensor updates, Combine combine) {
  axis = x.axis(axis);
  const Shape taken = joined(joined(part_of(x.shape(), 0, axis), indices.shape()), part_of(x.shape(), axis + 1));
  const Shape flat = with_size(x.shape(), axis, indices.numel());
  return scatter_elements(x, axis, broadcast_to(along_axis(indices, axis, x.rank()), flat),
                          reshape(broadcast_to(cast(updates, x.dtype()), taken), flat), combine);
}

Tensor masked_fill(Tensor x, Tensor mask, Tensor value) { return where(mask, cast(value, x.dtype()), x); }

Tensor nonzero(Tensor x) {
  const Tensor mask = cast(x, kBool);
  if (mask.numel() == 0) return zeros({mask.rank(), 0}, kInt64);
  if (mask.rank() == 0) return zeros({0, as_size(mask)}, kInt64);
  return ir::emit(ir::NonZero{unknown_size(mask)}, {mask});
}

Tensor true_positions(Tensor x) {
  // A mask that is a weight leaves no size unknown.
  if (const TensorData* known = known_data(x)) {
    const Ints bits = known->cast(kBool).integers();
    Ints positions;
    for (int64_t i = 0; i < std::ssize(bits); ++i)
      if (bits[i] != 0) positions.push_back(i);
    return constant(positions);
  }
  return squeeze(nonzero(flatten(cast(x, kBool))), 0);
}

Tensor window_positions(const Size& count, const Size& length, const Size& step, const Size& dilation) {
  const Tensor starts = unsqueeze(iota(count) * step, 1);
  return starts + iota(length) * dilation;
}

Tensor diagonal_offsets(const Size& rows, const Size& columns) {
  const Tensor row = unsqueeze(iota(rows), 1);
  return iota(columns) - row;
}

}  // namespace torchport
