// The layers that take and give floats, but keep their weights in 8 or 16 bits.
//
// With 8, PyTorch quantizes each input to its own range as it comes. That rounding shows in the results, so it is done
// here too, even for each step of a recurrent layer.
#include "lowering/aten/nn/recurrent.h"
#include "lowering/aten/prelude.h"
#include "lowering/aten/quantized/packed.h"
#include "lowering/aten/tensor/embedding.h"
#include "lowering/evaluator/memory.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/quantized.h"
#include "lowering/ir/ops/quantized.h"

namespace torchport {
namespace {

// With `reduce_range` the input has 7 bits, whose products cannot saturate.
Tensor dynamic_linear(Tensor x, Cell* packed, bool reduce_range) {
  const PackedLinear layer{Packed(packed)};
  if (!is_quantized(layer.weight.dtype())) return linear(x, cast(cast(layer.weight, kFloat16), kFloat32), layer.bias);
  const int64_t high = reduce_range ? 127 : 255;
  const Quantizer of_input = Quantizer::spanning(reduce_min(x, axes_of(x)), reduce_max(x, axes_of(x)), 0, high, kUInt8);
  Quantizer of_weight = Quantizer::of(layer.weight);
  Tensor weight = integers_of(layer.weight);
  if (!reduce_range) make_unsigned(weight, of_weight);
  const Tensor sums = ir::emit(ir::IntegerMatMul{},
                               {of_input.to_integers(x), transpose(weight), of_input.zero_point, of_weight.zero_point});
  const Tensor y = cast(sums, kFloat32) * (of_input.scale * of_weight.scale);
  return layer.bias ? y + *layer.bias : y;
}

// The parameters of one direction are (kind, biases, [], [reduce_range], [packed for the input, packed for the state]).
Value cell_parameters(const Value& of_input, const Value& of_state, bool reduce_range) {
  return make_packed(make_tuple({{}, {}, {}, make_list({reduce_range}), make_list({of_input, of_state})}));
}

Tensors dynamic_layer(ir::Recurrence kind, const Layer& layer) {
  return layer.run_directions([&](size_t direction) {
    require(direction < layer.params.size(), "a direction of this layer has no parameters");
    const Packed state(from_value<Cell*>(layer.params[direction]));
    const bool reduce_range = !items_of(state[3]).empty() && from_value<bool>(items_of(state[3])[0]);
    const auto linears = from_value<std::vector<Cell*>>(state[4]);
    require(linears.size() == 2, "this kind of quantized recurrent layer does not convert");
    return Direction{dynamic_linear(layer.input, linears[0], reduce_range), [=](Tensor item, const Tensors& now) {
                       return ir::advance(kind, item, dynamic_linear(now[0], linears[1], reduce_range), now);
                     }};
  });
}

// An embedding is (version, [weight], [], [bits]), with a scale and a zero point for each row.
Tensor table_of(Cell* packed) {
  const auto tensors = from_value<Tensors>(Packed(packed)[1]);
  require(!tensors.empty(), "the packed embedding has no weight");
  return tensors[0];
}

// Only the rows that are asked for become floats. PyTorch keeps each row's scale and offset in the dtype `kept_in`.
Tensor look_up(Cell* packed, Tensor indices, bool is_pruned, DType kept_in) {
  require(!is_pruned, "a pruned embedding does not convert");
  const Tensor table = table_of(packed);
  const Quantizer quantizer = Quantizer::of(table);
  const auto of_rows = [&](Tensor x) {
    return unsqueeze(cast(take(broadcast_to(cast(x, kept_in), {table.size(0)}), 0, indices), kFloat32), -1);
  };
  return take(integers_of(table), 0, indices) * of_rows(quantizer.scale) -
         of_rows(quantizer.scale * quantizer.zero_point);
}

void lower_embeddings(Registry& lower, const char* width, DType kept_in) {
  lower(
      fmt::format("quantized::embedding_{}(Object weight, Tensor indices, bool pruned_weights=False) -> Tensor", width),
      [=](Cell* packed, Tensor indices, bool is_pruned) { return look_up(packed, indices, is_pruned, kept_in); });
  // PyTorch sums, whatever the mode.
  lower(fmt::format("quantized::embedding_bag_{}(Object weight, Tensor indices, Tensor? offsets=None, "
                    "bool scale_grad_by_freq=False, int mode=0, bool pruned_weights=False, "
                    "Tensor? per_sample_weights=None, Tensor? compressed_indices_mapping=None, "
                    "bool include_last_offset=False) -> Tensor",
                    width),
        [=](Cell* packed, Tensor indices, optional<Tensor> offsets, bool /*scale_grad_by_freq*/, int64_t /*mode*/,
            bool is_pruned, optional<Tensor> sample_weights, const Value& /*mapping of pruned rows*/,
            bool include_last_offset) {
          Tensor rows = look_up(packed, indices, is_pruned, kept_in);
          if (sample_weights) rows = rows * unsqueeze(*sample_weights, -1);
          return offsets ? sum_bags(rows, *offsets, include_last_offset) : reduce_sum(rows, {1});
        });
}

}  // namespace

void lower_dynamic_layers(Registry& lower) {
  constexpr std::string_view kLinear = "(Tensor X, Object W_prepack, bool reduce_range=False) -> Tensor";
  lower(fmt::format("quantized::linear_dynamic|linear_dynamic_fp16{}", kLinear), dynamic_linear);
  lower(fmt::format("quantized::linear_relu_dynamic|linear_relu_dynamic_fp16{}", kLinear),
        [](Tensor x, Cell* packed, bool reduce_range) { return relu(dynamic_linear(x, packed, reduce_range)); });

  lower("quantized::embedding_bag_prepack(Tensor weight) -> Object",
        [](const Value& weight) { return make_packed(make_tuple({{}, make_list({weight})})); });
  lower("quantized::embedding_bag_unpack(Object W_prepack) -> Tensor", table_of);
  lower_embeddings(lower, "byte", kFloat32);
  lower_embeddings(lower, "4bit", kFloat16);

  // The packed layers have the biases too.
  lower(
      "quantized::make_quantized_cell_params_dynamic|make_quantized_cell_params_fp16(Object w_ih, Object w_hh, "
      "Tensor? bias_ih=None, Tensor? bias_hh=None, bool reduce_range=False) -> Object",
      [](const Value& of_input, const Value& of_state, const Value& /*bias*/, const Value& /*bias*/,
         bool reduce_range) { return cell_parameters(of_input, of_state, reduce_range); });
  lower_network(lower, "quantized_lstm", ir::Recurrence::kLstm, dynamic_layer);
  lower_network(lower, "quantized_gru", ir::Recurrence::kGru, dynamic_layer);
  for (const auto& [name, kind] : kRecurrences) {
    lower(fmt::format(
              "quantized::quantized_{}_cell_dynamic(Tensor input, Any hx, Object w_ih, Object w_hh, ...) -> Tensor",
              name),
          [kind = kind](Tensor input, const Value& hx, Cell* of_input, Cell* of_state, const Value& /*biases*/) {
            return advance_cell(kind, dynamic_linear(input, of_input, true), hx,
                                [&](Tensor hidden) { return dynamic_linear(hidden, of_state, true); });
          });
  }
}

}  // namespace torchport
