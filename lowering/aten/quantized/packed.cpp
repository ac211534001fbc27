#include "lowering/aten/quantized/packed.h"

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/memory.h"
#include "lowering/ir/build/layers.h"

namespace torchport {
namespace {

constexpr std::string_view kState = "state";

// Integers, in lists or tensors or both.
Shape numbers_in(const Value& value) {
  Shape numbers;
  if (value.is<Cell*>()) {
    for (const Value& item : items_of(value)) numbers = joined(numbers, numbers_in(item));
    return numbers;
  }
  const optional<Shape> known = known_sizes(from_value<Tensor>(value));
  require(known.has_value(), "the settings of a packed layer cannot be {}", describe(value));
  return *known;
}

Value item_of(const Value& list, int64_t place) { return items_of(list)[wrap_axis(place, std::ssize(items_of(list)))]; }

// XNNPACK's layers end in a clamp, whose bounds are at `place`.
Tensor clamped(Tensor y, const Packed& state, size_t place) {
  const auto low = from_value<optional<double>>(state[place]).value_or(-kInfinity);
  const auto high = from_value<optional<double>>(state[place + 1]).value_or(kInfinity);
  if (high < kInfinity) return clamp(y, low, high);
  return low == 0 ? relu(y) : low > -kInfinity ? maximum(y, low) : y;
}

}  // namespace

Value make_packed(const Value& state) {
  return Memory::current().make(Cell::Kind::kObject, {.keys = {kState}, .items = {state}});
}

Packed::Packed(Cell* object) {
  const optional<size_t> place = object->find(kState);
  require(place.has_value(), "{} is not a packed layer", describe(object));
  items = items_of(object->items()[*place]);
}

PackedLinear::PackedLinear(const Packed& state)
    : weight(from_value<Tensor>(state[0])), bias(from_value<optional<Tensor>>(state[1])) {}

PackedConvolution::PackedConvolution(const Packed& state, bool transposed) : transposed(transposed) {
  if (state[0].is<View*>()) {
    const size_t shift = transposed ? 1 : 0;
    weight = from_value<Tensor>(state[0]);
    bias = from_value<optional<Tensor>>(state[1]);
    stride = numbers_in(state[2]);
    padding = numbers_in(state[3]);
    output_padding = transposed ? numbers_in(state[4]) : Shape{0};
    dilation = numbers_in(state[4 + shift]);
    groups = product(numbers_in(state[5 + shift])).constant();
    return;
  }
  // Later states are ('2', [settings, weight], [bias]) and (3, settings, [None, weight, bias]).
  const bool is_second = state[0].is<std::string_view>();
  weight = from_value<Tensor>(item_of(state[is_second ? 1 : 2], 1));
  bias = from_value<optional<Tensor>>(item_of(state[2], -1));
  const Shape settings = numbers_in(is_second ? item_of(state[1], 0) : state[1]);
  const int64_t rank = weight.rank() - 2;
  require(rank > 0 && std::ssize(settings) == 4 * rank + 3, "{} are not the settings of a convolution", settings);
  int64_t next = 1;
  for (Shape* sizes : {&stride, &padding, &dilation, &output_padding}) {
    *sizes = part_of(settings, next, next + rank);
    next += rank;
  }
  groups = settings[next].constant();
}

Tensor PackedConvolution::operator()(Tensor x, Tensor real_weight, optional<Tensor> real_bias) const {
  return transposed
             ? transposed_convolution(x, real_weight, real_bias, stride, padding, output_padding, groups, dilation)
             : convolution(x, real_weight, real_bias, stride, padding, dilation, groups);
}

void lower_packed(Registry& lower) {
  lower(
      "quantized::linear_prepack|linear_prepack_fp16|conv_prepack|conv1d_prepack|conv2d_prepack|conv3d_prepack|"
      "conv_transpose1d_prepack|conv_transpose2d_prepack|conv_transpose3d_prepack(...) -> Object",
      make_packed);
  lower("prepacked::linear_clamp_prepack|conv2d_clamp_prepack|conv2d_transpose_clamp_prepack(...) -> Object",
        make_packed);
  lower("quantized::linear_unpack|linear_unpack_fp16(Object W_prepack) -> (Tensor, Tensor?)", [](Cell* packed) {
    const Packed state(packed);
    return std::pair(state[0], state[1]);
  });

  lower("prepacked::linear_clamp_run(Tensor X, Object W_prepack) -> Tensor", [](Tensor x, Cell* packed) {
    const Packed state(packed);
    const PackedLinear layer(state);
    return clamped(linear(x, layer.weight, layer.bias), state, 2);
  });
  for (const bool transposed : {false, true}) {
    lower(fmt::format("prepacked::conv2d{}_clamp_run(Tensor X, Object W_prepack) -> Tensor",
                      transposed ? "_transpose" : ""),
          [=](Tensor x, Cell* packed) {
            const Packed state(packed);
            const PackedConvolution layer(state, transposed);
            return clamped(layer(x, layer.weight, layer.bias), state, transposed ? 7 : 6);
          });
  }

  // oneDNN's own layout makes no difference either.
  lower("aten::to_mkldnn|to_dense(Tensor self, ScalarType? dtype=None, *, bool? masked_grad=None) -> Tensor",
        [](Tensor self, optional<DType> dtype, const Value& /*masked_grad*/) { return cast(self, dtype); });
  lower("aten::mkldnn_reorder_conv2d_weight|mkldnn_reorder_conv3d_weight(Tensor self, ...) -> Tensor",
        [](Tensor self, const Value& /*settings*/) { return self; });
}

}  // namespace torchport
