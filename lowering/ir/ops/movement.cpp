#include "lowering/ir/ops/movement.h"

#include <algorithm>
#include <numeric>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/indexed.h"

namespace torchport::ir {
namespace {

void require_axis(Tensor x, int64_t axis) { require(x.type().has_axis(axis), "{} has no axis {}", x.type(), axis); }

void require_sizes(const Shape& shape) {
  for (const Size& size : shape) require(possibly(size >= 0), "the shape {} has a negative size", shape);
}

// Moving the elements of a tensor that holds one value throughout only changes its shape.
std::optional<Tensor> refilled(Tensor x, const Shape& shape) {
  const std::optional<Tensor> fill = repeated_scalar(x);
  return fill ? std::optional(broadcast_to(*fill, shape)) : std::nullopt;
}

// The bytes of `data` in one run for each position along the axes before `axis`.
struct Runs {
  Runs(const TensorData& data, int64_t axis)
      : buffer(data.load()), count(product(shape_of(std::span(data.shape).first(axis))).constant()) {}
  Bytes operator[](int64_t i) const {
    return buffer.bytes.subspan(i * (buffer.bytes.size() / count), buffer.bytes.size() / count);
  }
  Buffer buffer;
  int64_t count;
};

TensorData from_bytes(const TensorType& type, std::vector<uint8_t> bytes) {
  return TensorData::contiguous(type.dtype, constants(type.shape), storage_of(Buffer::owning(std::move(bytes))));
}

}  // namespace

TensorType Reshape::infer(Operands in) const {
  require_operands(in, 1, 1);
  require_sizes(shape);
  require(possibly(equal(in[0].numel(), product(shape))), "cannot reshape {} to {}", in[0].type(), shape);
  return {in[0].dtype(), shape};
}

std::optional<Tensor> Reshape::simplify(Operands in) const {
  if (in[0].shape() == shape) return in[0];
  if (made_by<Reshape>(in[0]) != nullptr) return emit(*this, {operand_of(in[0])});
  return refilled(in[0], shape);
}

TensorData Reshape::fold(Constants in, const TensorType& /*out*/) const { return in[0].reshape(constants(shape)); }

TensorType Transpose::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(std::ranges::is_permutation(order, axes_of(in[0])), "[{}] is no order for the axes of {}", join(order, ","),
          in[0].type());
  TensorType out{in[0].dtype()};
  for (const int64_t axis : order) out.shape.push_back(in[0].shape()[axis]);
  return out;
}

std::optional<Tensor> Transpose::simplify(Operands in) const {
  const Tensor x = in[0];
  Ints long_axes = order;
  std::erase_if(long_axes, [&](int64_t axis) { return x.shape()[axis] == 1; });
  if (std::ranges::is_sorted(long_axes)) return emit(Reshape{infer(in).shape}, {x});
  if (const auto* earlier = made_by<Transpose>(x)) {
    Ints both;
    for (const int64_t axis : order) both.push_back(earlier->order[axis]);
    return emit(Transpose{both}, {operand_of(x)});
  }
  return refilled(x, infer(in).shape);
}

TensorData Transpose::fold(Constants in, const TensorType& /*out*/) const { return in[0].permute(order); }

TensorType Broadcast::infer(Operands in) const {
  require_operands(in, 1, 1);
  require_sizes(shape);
  const auto fits = [](const Size& from, const Size& to) {
    return possibly(equal(from, 1)) || possibly(equal(from, to));
  };
  const Shape& from = in[0].shape();
  require(from.size() <= shape.size() && std::equal(from.rbegin(), from.rend(), shape.rbegin(), fits),
          "cannot broadcast {} to {}", in[0].type(), shape);
  return {in[0].dtype(), shape};
}

std::optional<Tensor> Broadcast::simplify(Operands in) const {
  if (made_by<Broadcast>(in[0]) != nullptr) return emit(*this, {operand_of(in[0])});
  if (in[0].numel() == product(shape) && in[0].numel() != 0 &&
      std::equal(in[0].shape().rbegin(), in[0].shape().rend(), shape.rbegin()))
    return emit(Reshape{shape}, {in[0]});
  return std::nullopt;
}

TensorData Broadcast::fold(Constants in, const TensorType& /*out*/) const {
  return in[0].broadcast_to(constants(shape));
}

TensorType Slice::infer(Operands in) const {
  require_operands(in, 1, 1);
  require_axis(in[0], axis);
  TensorType out = in[0].type();
  const auto may_be_inside = [&](const Size& position) {
    return possibly(position >= 0) && possibly(position < out.shape[axis]);
  };
  require(step != 0 && possibly(length >= 0) &&
              (possibly(equal(length, 0)) || (may_be_inside(start) && may_be_inside(start + (length - 1) * step))),
          "{} positions from {} do not fit axis {} of {}", length, start, axis, out);
  out.shape[axis] = length;
  return out;
}

std::optional<Tensor> Slice::simplify(Operands in) const {
  const Tensor x = in[0];
  if (start == 0 && length == x.size(axis) && (step == 1 || length == 1)) return x;
  if (const auto* earlier = made_by<Slice>(x); earlier != nullptr && earlier->axis == axis)
    return emit(Slice{axis, earlier->start + start * earlier->step, length, (Size(step) * earlier->step).constant()},
                {operand_of(x)});
  if (const auto* joined = made_by<Concat>(x); joined != nullptr && joined->axis == axis && step == 1) {
    Size offset = 0;
    for (const Tensor& part : x.value()->producer->operands) {
      if (offset == start && part.size(axis) == length) return part;
      offset += part.size(axis);
    }
  }
  return refilled(x, infer(in).shape);
}

TensorData Slice::fold(Constants in, const TensorType& /*out*/) const {
  return in[0].slice(axis, start.constant(), length.constant(), step);
}

TensorType UpdateSlice::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  require(step > 0, "a slice that is written to needs a positive step, not {}", step);
  unify(Slice{axis, start, in[1].size(axis), step}.infer(in.first(1)).shape, in[1].shape());
  return in[0].type();
}

std::optional<Tensor> UpdateSlice::simplify(Operands in) const {
  if (in[1].shape() == in[0].shape()) return in[1];
  if (in[1].numel() == 0) return in[0];
  // Python's `x[a:b] += y` writes the slice, and then assigns it again.
  const auto* earlier = made_by<UpdateSlice>(in[0]);
  if (earlier != nullptr && Op(*earlier) == Op(*this) && operand_of(in[0], 1).shape() == in[1].shape())
    return emit(*this, {operand_of(in[0]), in[1]});
  return std::nullopt;
}

TensorData UpdateSlice::fold(Constants in, const TensorType& out) const {
  const Buffer original = in[0].load();
  std::vector<uint8_t> bytes(original.bytes.begin(), original.bytes.end());
  const int64_t length = in[1].shape[axis];
  const int64_t first = in[0].slice(axis, start.constant(), length, step).numel() > 0 ? start.constant() : 0;
  const Runs updates(in[1], axis + 1);
  for (int64_t i = 0; i < updates.count; ++i) {
    const int64_t position = i / length * in[0].shape[axis] + first + i % length * step;
    std::ranges::copy(updates[i], bytes.begin() + position * std::ssize(updates[i]));
  }
  return from_bytes(out, std::move(bytes));
}

Tensor UpdateSlice::expand(Operands in) const {
  const Tensor x = in[0];
  const Size length = in[1].size(axis);
  if (step == 1)
    return concat({slice(x, axis, 0, start), in[1], slice(x, axis, start + length, x.size(axis) - start - length)},
                  axis);
  const Tensor positions = along_axis(iota(length) * step + start, axis, x.rank());
  return emit(ScatterElements{axis}, {x, broadcast_to(positions, in[1].shape()), in[1]});
}

TensorTypes Split::infer(Operands in) const {
  require_operands(in, 1, 1);
  require_axis(in[0], axis);
  require(in[0].size(axis) == std::reduce(lengths.begin(), lengths.end()), "cannot cut {} into [{}]", in[0].type(),
          join(lengths, ","));
  TensorTypes parts;
  for (const int64_t length : lengths) parts.push_back({in[0].dtype(), with_size(in[0].shape(), axis, length)});
  return parts;
}

Tensors Split::expand(Operands in) const {
  Tensors parts;
  int64_t start = 0;
  for (const int64_t length : lengths)
    parts.push_back(slice(in[0], axis, std::exchange(start, start + length), length));
  return parts;
}

TensorType Concat::infer(Operands in) const {
  require(!in.empty() && in[0].type().has_axis(axis), "no axis {} to concatenate along", axis);
  TensorType out = in[0].type();
  for (const Tensor& part : in.subspan(1)) {
    require(part.dtype() == out.dtype && part.rank() == out.rank(), "cannot concatenate {} with {}", in[0].type(),
            part.type());
    for (int64_t d = 0; d < out.rank(); ++d)
      out.shape[d] = d == axis ? out.shape[d] + part.shape()[d] : unify(out.shape[d], part.shape()[d]);
  }
  return out;
}

std::optional<Tensor> Concat::simplify(Operands in) const {
  Tensors parts(in.begin(), in.end());
  std::erase_if(parts, [&](Tensor part) { return part.size(axis) == 0; });
  if (parts.size() <= 1) return relabel(parts.empty() ? in[0] : parts[0], infer(in).shape);
  return parts.size() < in.size() ? std::optional(relabel(emit(*this, parts), infer(in).shape)) : std::nullopt;
}

TensorData Concat::fold(Constants in, const TensorType& out) const {
  std::vector<Runs> parts;
  for (const TensorData& part : in) parts.emplace_back(part, axis);
  std::vector<uint8_t> bytes;
  for (int64_t i = 0; i < parts[0].count; ++i)
    for (const Runs& part : parts) std::ranges::copy(part[i], std::back_inserter(bytes));
  return from_bytes(out, std::move(bytes));
}

TensorType Pad::infer(Operands in) const {
  require_operands(in, 2, 2);
  require_same_dtype(in);
  TensorType out = in[0].type();
  require(in[1].rank() == 0 && before.size() == out.shape.size() && after.size() == out.shape.size(),
          "cannot pad {} by {} and {} with {}", out, before, after, in[1].type());
  require_sizes(before);
  require_sizes(after);
  for (int64_t axis = 0; axis < out.rank(); ++axis) out.shape[axis] += before[axis] + after[axis];
  return out;
}

std::optional<Tensor> Pad::simplify(Operands in) const {
  return infer(in) == in[0].type() ? std::optional(in[0]) : std::nullopt;
}

Tensor Pad::expand(Operands in) const {
  Tensor x = in[0];
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    const auto border = [&](const Size& width) { return broadcast_to(in[1], with_size(x.shape(), axis, width)); };
    x = concat({border(before[axis]), x, border(after[axis])}, axis);
  }
  return x;
}

}  // namespace torchport::ir
