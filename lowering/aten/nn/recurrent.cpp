// LSTM, GRU and plain recurrent networks, their cells, and packed sequences.
//
// A packed sequence is its items in order of time, and how many rows are still going at each time. Layers pad it
// again, and run each row to its own length.
#include "lowering/aten/nn/recurrent.h"

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/scans.h"

namespace torchport {
namespace {

using enum ir::Recurrence;

// Whether each row is still going at each time.
Tensor is_going(Tensor batch_sizes, const Size& rows) { return iota(rows) < unsqueeze(batch_sizes, 1); }
Tensor count_true(Tensor flags, int64_t axis) { return reduce_sum(cast(flags, kInt64), {axis}); }
Tensor packed(Tensor padded, Tensor going) { return take(flatten(padded, 0, 1), 0, true_positions(going)); }

// The padding is copies of other items.
Tensor unpacked(Tensor data, Tensor batch_sizes, const Size& rows) {
  const Tensor starts = cumsum(batch_sizes, 0) - batch_sizes;
  return take(data, 0, minimum(unsqueeze(starts, 1) + iota(rows), data.size(0) - 1));
}

std::pair<Tensor, Tensor> pack_padded(Tensor input, Tensor lengths, bool batch_first) {
  const Tensor going = unsqueeze(iota(as_size(select(lengths, 0, 0), kInputSizeRange)), 1) < lengths;
  return {packed(batch_first ? transpose(input, 0, 1) : input, going), count_true(going, 1)};
}

std::pair<Tensor, Tensor> pad_packed(Tensor data, Tensor batch_sizes, bool batch_first, Tensor padding,
                                     const Size& total_length) {
  const Size rows = as_size(select(batch_sizes, 0, 0), kInputSizeRange);
  const Tensor going = is_going(batch_sizes, rows);
  const Tensor is_padding = reshape(!going, joined(going.shape(), Shape(data.rank() - 1, 1)));
  Tensor padded = masked_fill(unpacked(data, batch_sizes, rows), is_padding, padding);
  if (possibly(total_length > 0) && total_length != going.size(0)) {
    const Size length = choose(total_length > 0, total_length, going.size(0));
    padded = pad_axis(padded, 0, 0, length - going.size(0), padding);
  }
  return {batch_first ? transpose(padded, 0, 1) : padded, count_true(going, 0)};
}

// The operands of `ir::Recurrent` that come from `params`: for each direction, two weights and perhaps two biases.
Tensors stacked_parameters(const ir::Recurrent& op, const Tensors& params, size_t directions) {
  const size_t each = params.size() / directions;
  const auto stacked = [&](const Ints& places) {
    Tensors parts;
    for (size_t first = 0; first < params.size(); first += each)
      for (const int64_t place : places) parts.push_back(op.reordered(params[first + place]));
    return unflatten(concat(parts, 0), 0, {directions, -1});
  };
  const Tensor input_weight = stacked({0});
  const Tensor state_weight = stacked({1});
  return {input_weight, state_weight,
          each == 4 ? stacked({2, 3}) : zeros({directions, 2 * input_weight.size(1)}, input_weight.dtype())};
}

Tensors float_layer(ir::Recurrence kind, const Layer& layer) {
  const size_t directions = layer.state[0].size(0).constant();
  Tensors params;
  for (const Value& param : layer.params) params.push_back(from_value<Tensor>(param));
  const size_t each = params.size() / directions;
  require(2 <= each && each <= 5 && each * directions == params.size(), "{} tensors are not the parameters of a layer",
          params.size());
  if (each % 2 == 1) {
    // The last of an odd number projects the hidden state, which no target's own layer does.
    return layer.run_directions([&](size_t direction) {
      const auto bias = [&](size_t i) { return each == 5 ? optional(params[direction * each + 2 + i]) : std::nullopt; };
      const Tensor* own = &params[direction * each];
      return Direction{linear(layer.input, own[0], bias(0)),
                       [=, state_bias = bias(1)](Tensor item, const Tensors& state) {
                         const Tensors next = ir::advance(kind, item, linear(state[0], own[1], state_bias), state);
                         return Tensors{linear(next[0], own[each - 1]), next.back()};
                       }};
    });
  }
  const ir::Recurrent op{kind};
  Tensors in = stacked_parameters(op, params, directions);
  in.insert(in.begin(), layer.input);
  in.insert(in.end(), layer.state.begin(), layer.state.end());
  if (layer.lengths) in.push_back(*layer.lengths);
  return ir::emit_all(op, in);
}

Tensors state_from(const Value& hx) {
  return hx.is<Cell*>() ? from_value<Tensors>(hx) : Tensors{from_value<Tensor>(hx)};
}

Value as_tuple(const Tensors& results) { return list_or_tuple_of({results.begin(), results.end()}, true); }

struct Network {
  ir::Recurrence kind;
  LayerRule rule;
  std::vector<Value> params;
  int64_t layers;
  double dropout_p;
  int64_t directions;

  // Gives the output and the last state.
  Tensors run(Tensor x, const Tensors& state, optional<Tensor> lengths) const {
    require(layers > 0 && params.size() % layers == 0, "{} parameters do not make {} layers", params.size(), layers);
    const size_t each = params.size() / layers;
    std::vector<Tensors> ends(state.size());
    for (int64_t i = 0; i < layers; ++i) {
      Layer layer{i == 0 ? x : dropout(x, dropout_p), {}, lengths, std::span(params).subspan(i * each, each)};
      for (const Tensor& all : state) layer.state.push_back(slice(all, 0, i * directions, directions));
      const Tensors results = rule(kind, layer);
      x = results[0];
      for (size_t part = 0; part < ends.size(); ++part) ends[part].push_back(results.at(part + 1));
    }
    Tensors results{x};
    for (const Tensors& end : ends) results.push_back(concat(end, 0));
    return results;
  }
};

}  // namespace

Tensors Layer::run_directions(const std::function<Direction(size_t)>& direction) const {
  std::vector<Tensors> results;
  for (int64_t i = 0; i < state[0].size(0).constant(); ++i) {
    Tensors start = state;
    for (Tensor& part : start) part = select(part, 0, i);
    const auto [sequence, step] = direction(i);
    results.push_back(ir::run_sequence(sequence, start, lengths, i == 1, step));
  }
  return ir::join_directions(results);
}

Value advance_cell(ir::Recurrence kind, Tensor from_input, const Value& hx,
                   const std::function<Tensor(Tensor)>& from_state) {
  const Tensors state = state_from(hx);
  const Tensors next = ir::advance(kind, from_input, from_state(state.at(0)), state);
  return kind == kLstm ? as_tuple(next) : next[0];
}

// Whether there are biases shows in the number of parameters, and a quantized layer's dtype in what they are.
void lower_network(Registry& lower, std::string_view name, ir::Recurrence kind, LayerRule rule) {
  constexpr std::string_view kShared =
      "Any hx, Any[] params, bool has_biases, int num_layers, float dropout, bool train, bool bidirectional";
  constexpr std::string_view kEnd = "*, ScalarType? dtype=None, bool use_dynamic=False) -> (Tensor, ...)";
  lower(fmt::format("aten::{}.input(Tensor input, {}, bool batch_first, {}", name, kShared, kEnd),
        [=](Tensor input, const Value& hx, const std::vector<Value>& params, bool /*has_biases*/, int64_t layers,
            double p, bool train, bool bidirectional, bool batch_first, const Value& /*dtype*/, bool /*use_dynamic*/) {
          const Network network{kind, rule, params, layers, train ? p : 0, bidirectional ? 2 : 1};
          Tensors results = network.run(batch_first ? transpose(input, 0, 1) : input, state_from(hx), {});
          if (batch_first) results[0] = transpose(results[0], 0, 1);
          return as_tuple(results);
        });
  lower(fmt::format("aten::{}.data(Tensor data, Tensor batch_sizes, {}, {}", name, kShared, kEnd),
        [=](Tensor data, Tensor batch_sizes, const Value& hx, const std::vector<Value>& params, bool /*has_biases*/,
            int64_t layers, double p, bool train, bool bidirectional, const Value& /*dtype*/, bool /*use_dynamic*/) {
          const Network network{kind, rule, params, layers, train ? p : 0, bidirectional ? 2 : 1};
          const Tensors state = state_from(hx);
          const Size rows = state.at(0).size(1);
          const Tensor going = is_going(batch_sizes, rows);
          Tensors results = network.run(unpacked(data, batch_sizes, rows), state, count_true(going, 0));
          results[0] = relabel(packed(results[0], going), {data.size(0), results[0].size(2)});
          return as_tuple(results);
        });
}

void lower_recurrent(Registry& lower) {
  for (const auto& [name, kind] : kRecurrences) {
    lower_network(lower, name, kind, float_layer);
    lower(fmt::format("aten::{}_cell(Tensor input, Any hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih=None, Tensor? "
                      "b_hh=None) -> Tensor",
                      name),
          [kind = kind](Tensor input, const Value& hx, Tensor w_ih, Tensor w_hh, optional<Tensor> b_ih,
                        optional<Tensor> b_hh) {
            return advance_cell(kind, linear(input, w_ih, b_ih), hx,
                                [&](Tensor hidden) { return linear(hidden, w_hh, b_hh); });
          });
  }
  // One direction of one layer of an LSTM, as decomposed programs have it. The other arguments repeat what these say.
  lower(
      "aten::mkldnn_rnn_layer(Tensor input, Tensor weight0, Tensor weight1, Tensor weight2, Tensor weight3, "
      "Tensor hx_, Tensor cx_, bool reverse, int[] batch_sizes, int mode, int hidden_size, int num_layers, "
      "bool has_biases, bool bidirectional, bool batch_first, bool train) -> (Tensor, Tensor, Tensor, Tensor)",
      [](Tensor input, const Value& w_ih, const Value& w_hh, const Value& b_ih, const Value& b_hh, Tensor hx, Tensor cx,
         bool reverse, const Shape& batch_sizes, int64_t, const Size& hidden, int64_t, bool has_biases, bool, bool,
         bool) {
        require(batch_sizes.empty(), "this does not convert for packed sequences");
        const std::array params{w_ih, w_hh, b_ih, b_hh};
        const Shape state{1, input.size(1), hidden};
        const Tensors y = float_layer(kLstm, {reverse ? flip(input, 0) : input,
                                              {reshape(hx, state), reshape(cx, state)},
                                              {},
                                              std::span(params).first(has_biases ? 4 : 2)});
        return std::tuple(reverse ? flip(y[0], 0) : y[0], reshape(y[1], hx.shape()), reshape(y[2], cx.shape()),
                          zeros({0}, kUInt8));
      });
  lower("aten::_pack_padded_sequence(Tensor input, Tensor lengths, bool batch_first) -> (Tensor, Tensor)", pack_padded);
  lower(
      "aten::_pad_packed_sequence(Tensor data, Tensor batch_sizes, bool batch_first, Scalar padding_value, "
      "int total_length) -> (Tensor, Tensor)",
      pad_packed);
}

}  // namespace torchport
