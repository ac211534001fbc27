#include "lowering/ir/ops/values.h"

#include <numeric>

#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"

namespace torchport::ir {

TensorType Constant::infer(Operands in) const {
  require_operands(in, 0, 0);
  return data.type();
}

TensorType Sizes::infer(Operands in) const {
  require_operands(in, 0, 0);
  require(dtype == kInt64 || dtype == kBool, "sizes cannot be {}", dtype);
  require(product(shape_of(shape)) == values.size(), "{} sizes do not fill {}", values.size(), shape_of(shape));
  return {dtype, shape_of(shape)};
}

TensorTypes AsSize::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].type() == TensorType{kInt64} && symbol.kind() == Size::Kind::kSymbol, "{} cannot define `{}`",
          in[0].type(), symbol);
  return {};
}

TensorType Relabel::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(in[0].rank() == std::ssize(shape), "{} does not have the shape {}", in[0].type(), shape);
  return {in[0].dtype(), shape};
}

std::optional<Tensor> Relabel::simplify(Operands in) const {
  return in[0].shape() == shape ? std::optional(in[0]) : std::nullopt;
}

TensorType Iota::infer(Operands in) const {
  require_operands(in, 0, 0);
  require(possibly(count >= 0), "a tensor cannot have {} elements", count);
  return {kInt64, {count}};
}

TensorData Iota::fold(Constants /*in*/, const TensorType& /*out*/) const {
  Ints values(count.constant());
  std::iota(values.begin(), values.end(), 0);
  return TensorData::of(kInt64, {count.constant()}, values);
}

TensorType Cast::infer(Operands in) const {
  require_operands(in, 1, 1);
  require(kind_of(to) <= DTypeKind::kFloating && kind_of(in[0].dtype()) <= DTypeKind::kFloating, "cannot cast {} to {}",
          in[0].type(), to);
  return {to, in[0].shape()};
}

std::optional<Tensor> Cast::simplify(Operands in) const {
  const Tensor x = in[0];
  if (x.dtype() == to) return x;
  if (made_by<Cast>(x) != nullptr && holds_exactly(x.dtype(), operand_of(x).dtype()))
    return emit(*this, {operand_of(x)});
  if (const auto* sizes = made_by<Sizes>(x); sizes != nullptr && (to == kInt64 || to == kBool))
    return tensor_of_sizes(sizes->values, sizes->shape, to);
  if (const std::optional<Tensor> fill = repeated_scalar(x)) return full(x.shape(), *fill, to);
  return std::nullopt;
}

TensorData Cast::fold(Constants in, const TensorType& /*out*/) const { return in[0].cast(to); }

bool holds_exactly(DType to, DType from) {
  if (to == from || from == kBool) return true;
  const bool covers = lowest_value(to) <= lowest_value(from) && highest_value(from) <= highest_value(to);
  if (is_floating(from)) return is_floating(to) && covers && epsilon(to) <= epsilon(from);
  return covers && (is_integer(to) || highest_value(from) < 2 / epsilon(to));
}

}  // namespace torchport::ir
