#include "lowering/entry/state.h"

#include <algorithm>

#include "lowering/evaluator/view.h"
#include "lowering/ir/build/values.h"

namespace torchport {
namespace {

Tensors values_of(const std::vector<Output>& outputs) {
  Tensors values;
  for (const Output& output : outputs) values.push_back(output.value);
  return values;
}

bool are_the_same(const Tensors& a, const Tensors& b) {
  return std::ranges::equal(a, b, {}, &Tensor::value, &Tensor::value);
}

class StateFinder {
 public:
  StateFinder(Evaluator& evaluator, const Tensors& inputs, const ModelCall& call)
      : evaluator_(evaluator), inputs_(inputs), call_(call) {
    boundary_.input_sizes_vary = true;
  }

  StatefulCall run() {
    StatefulCall plain;
    const std::vector<Condition> guards = builder_.scope().assumptions;
    Outcome first{.changes = memory_.try_out(boundary_.birth, [&] { plain.outputs = call_(inputs_); })};
    if (first.changes.empty() || !evaluator_.diagnostics.empty() || is_cache(first, plain.outputs)) return plain;
    builder_.scope().assumptions = guards;  // Whatever else the first call assumed need not hold for later ones.
    Outcome saved;
    if (Join join(boundary_); settles(join, saved)) return carry(join, saved, false);
    // The saved value may have another type than the one that it settles to, as an empty tensor has.
    evaluator_.diagnostics.clear();
    Join join(boundary_);
    return settles(join, first) ? carry(join, first, true) : plain;
  }

 private:
  // Whether a call on other data leaves no mark on the next. Equal expressions are one value, so they can be compared.
  bool is_cache(Outcome& first, const std::vector<Output>& first_outputs) {
    Tensors other_inputs;
    for (const Tensor& input : inputs_) other_inputs.push_back(builder_.new_value(input.type()));
    std::vector<Output> outputs;
    Outcome second = try_path(boundary_, [&] {
      call_(other_inputs);
      outputs = call_(inputs_);
      return std::vector<Value>();
    });
    Join join(boundary_);
    join.cover(first, second);
    const bool has_faults = !std::exchange(evaluator_.diagnostics, {}).empty();
    if (has_faults || join.has_mismatch() || !are_the_same(values_of(outputs), values_of(first_outputs))) return false;
    const Tensors kept = join.pack(first);
    return are_the_same(kept, join.pack(second));
  }

  bool settles(Join& join, Outcome& start) {
    join.settle(start, [&](const std::vector<Value>& none) {
      evaluator_.diagnostics.clear();
      call_(inputs_);
      return none;
    });
    return evaluator_.diagnostics.empty();
  }

  StatefulCall carry(Join& join, Outcome& start, bool needs_flag) {
    StatefulCall made;
    Tensors state_inputs;
    const Tensors initial = join.pack(start);
    for (const Leaf& leaf : join.leaves()) {
      state_inputs.push_back(builder_.new_value(leaf.type));
      Shape smallest;
      for (const Size& size : leaf.type.shape) smallest.push_back(size.range().min);
      const Tensor saved = needs_flag ? zeros(smallest, leaf.type.dtype) : initial[made.state.size()];
      made.state.push_back({leaf.name, state_inputs.back(), {}, saved});
    }
    if (needs_flag) made.state.push_back({"started", builder_.new_value({kBool}), true, false});

    const auto resume = [&] {
      join.unpack(state_inputs);
      return call_(inputs_);
    };
    Outcome end{.changes = memory_.try_out(boundary_.birth, [&] {
      made.outputs =
          needs_flag ? either(as_condition(made.state.back().input), resume, [&] { return call_(inputs_); }) : resume();
    })};
    const Tensors next = join.pack(end);
    for (size_t i = 0; i < next.size(); ++i) made.state[i].next = next[i];
    return made;
  }

  static std::vector<Output> either(const Condition& condition, const std::function<std::vector<Output>()>& then,
                                    const std::function<std::vector<Output>()>& otherwise) {
    const Boundary boundary = Boundary::here();
    std::vector<Output> outputs;
    std::vector<Outcome> sides;
    for (const auto* side : {&then, &otherwise}) {
      sides.push_back(try_path(boundary, [&] {
        outputs = (*side)();
        std::vector<Value> views;
        for (const Output& output : outputs) {
          require(output.list == nullptr, "a model whose state changes type cannot return a list of unknown length");
          views.emplace_back(make_view(output.value));
        }
        return views;
      }));
    }
    const std::vector<Value> merged = join_branches(condition, boundary, sides[0], sides[1]);
    for (size_t i = 0; i < merged.size(); ++i) outputs[i].value = from_value<Tensor>(merged[i]);
    return outputs;
  }

  Evaluator& evaluator_;
  const Tensors& inputs_;
  const ModelCall& call_;
  Memory& memory_ = Memory::current();
  ir::Builder& builder_ = ir::Builder::current();
  Boundary boundary_ = Boundary::here();
};

}  // namespace

StatefulCall call_with_state(Evaluator& evaluator, const Tensors& inputs, const ModelCall& call) {
  return StateFinder(evaluator, inputs, call).run();
}

TensorData evaluate_constant(Tensor x) {
  if (const TensorData* known = known_data(x)) return *known;
  const ir::Node* node = x.value()->producer;
  require(node != nullptr && node->op.can_fold() && is_static(x.shape()),
          "the saved value of the model's state cannot be computed");
  std::vector<TensorData> operands;
  for (const Tensor& operand : node->operands) operands.push_back(evaluate_constant(operand));
  return node->op.fold(operands, x.type());
}

}  // namespace torchport
