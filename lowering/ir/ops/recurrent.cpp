#include "lowering/ir/ops/recurrent.h"

#include "lowering/ir/build/control.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

// One of `count` equal parts.
Tensor part(Tensor x, int64_t axis, int64_t index, int64_t count) {
  return slice(x, axis, index * (x.size(axis) / count), x.size(axis) / count);
}

}  // namespace

Tensors advance(Recurrence kind, Tensor from_input, Tensor from_state, const Tensors& state) {
  require(state.size() == (kind == Recurrence::kLstm ? 2 : 1), "this layer's state cannot be {} tensors", state.size());
  const Tensor sum = from_input + from_state;
  if (kind == Recurrence::kTanh || kind == Recurrence::kRelu)
    return {kind == Recurrence::kTanh ? tanh(sum) : relu(sum)};
  if (kind == Recurrence::kGru) {
    const Tensor candidate =
        tanh(part(from_input, -1, 2, 3) + sigmoid(part(sum, -1, 0, 3)) * part(from_state, -1, 2, 3));
    return {candidate + sigmoid(part(sum, -1, 1, 3)) * (state[0] - candidate)};
  }
  const auto gate = [&](int64_t index) { return part(sum, -1, index, 4); };
  const Tensor kept = sigmoid(gate(1)) * state[1];
  const Tensor cell = kept + sigmoid(gate(0)) * tanh(gate(2));
  return {sigmoid(gate(3)) * tanh(cell), cell};
}

Tensors run_sequence(Tensor sequence, const Tensors& state, std::optional<Tensor> lengths, bool backwards,
                     const std::function<Tensors(Tensor item, const Tensors& state)>& step) {
  const Size steps = sequence.size(0);
  Tensors carried = state;
  carried.insert(carried.begin(), zeros(joined({steps}, state[0].shape()), state[0].dtype()));
  return repeat(steps, carried, [&](const Size& index, const Tensors& now) {
    const Size time = backwards ? steps - 1 - index : index;
    Tensors next = step(select(sequence, 0, time), {now.begin() + 1, now.end()});
    for (size_t i = 0; lengths && i < next.size(); ++i)
      next[i] = where(unsqueeze(*lengths, 1) > time, next[i], now[i + 1]);
    next.insert(next.begin(), update_slice(now[0], 0, time, unsqueeze(next[0], 0)));
    return next;
  });
}

Tensors join_directions(const std::vector<Tensors>& directions) {
  Tensors results;
  for (size_t i = 0; i < directions[0].size(); ++i) {
    Tensors parts;
    for (const Tensors& direction : directions) parts.push_back(direction[i]);
    results.push_back(i == 0 ? concat(parts, -1) : stack(parts, 0));
  }
  return results;
}

TensorTypes Recurrent::infer(Operands in) const {
  const size_t least = kind == Recurrence::kLstm ? 6 : 5;
  require_operands(in, least, least + 1);
  require_same_dtype(in.first(least));
  const Tensor x = in[0];
  require(x.rank() == 3 && possibly(equal(x.size(2), in[1].size(2))),
          "the layer takes sequences of {} features, not {}", in[1].size(2), x.type());
  unify(x.size(2), in[1].size(2));
  const Shape state_shape{in[2].size(0), x.size(1), in[2].size(2)};
  TensorTypes out{{x.dtype(), {x.size(0), x.size(1), state_shape[0] * state_shape[2]}}};
  for (const Tensor& part : state(in)) out.push_back({x.dtype(), unify(state_shape, part.shape())});
  return out;
}

Tensors Recurrent::expand(Operands in) const {
  std::vector<Tensors> directions;
  for (int64_t direction = 0; direction < in[1].size(0).constant(); ++direction) {
    const Tensors own = parameters(in, direction);
    Tensors start = state(in);
    for (Tensor& x : start) x = select(x, 0, direction);
    directions.push_back(run_sequence(
        linear(in[0], own[0], own[2]), start, lengths(in), direction == 1,
        [&](Tensor item, const Tensors& now) { return advance(kind, item, linear(now[0], own[1], own[3]), now); }));
  }
  return join_directions(directions);
}

Tensors Recurrent::parameters(Operands in, int64_t direction) const {
  const auto weight = [&](int64_t i) { return reordered(select(in[1 + i], 0, direction), true); };
  const auto bias = [&](int64_t i) { return reordered(part(select(in[3], 0, direction), 0, i, 2), true); };
  return {weight(0), weight(1), bias(0), bias(1)};
}

Tensor Recurrent::reordered(Tensor gates, bool back) const {
  const Ints order = kind == Recurrence::kLstm ? Ints{0, 3, 1, 2} : kind == Recurrence::kGru ? Ints{1, 0, 2} : Ints{0};
  Tensors parts;
  for (const int64_t index : back ? inverse_order(order) : order)
    parts.push_back(part(gates, 0, index, std::ssize(order)));
  return concat(parts, 0);
}

}  // namespace torchport::ir
