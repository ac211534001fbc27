#include "lowering/entry/attempt.h"

#include <algorithm>

#include "lowering/entry/state.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/ops/boundary.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/dead_code.h"

namespace torchport {
namespace {

Tensor as_list(Tensor data, const GrowingList& list) {
  if (!list.ragged_axis) return ir::emit(ir::AsList{}, {data});
  const Tensor lengths = slice(list.offsets, 0, 1, list.length()) - slice(list.offsets, 0, 0, list.length());
  return ir::emit(ir::AsList{*list.ragged_axis}, {data, lengths});
}

class Lowering {
 public:
  Lowering(const Model& model, const Registry& registry, const aten::Function& method, const LoweringOptions& options,
           const Signature& signature, Attempt& attempt)
      : model_(model),
        method_(method),
        options_(options),
        signature_(signature),
        attempt_(attempt),
        builder_(attempt.lowered.graph),
        evaluator_(model, registry) {}

  void run(const std::unordered_set<const void*>& assumed_branches) {
    evaluator_.assumed_branches = assumed_branches;
    evaluator_.kept_operators = options_.kept_operators;
    try {
      evaluator_.load();
      const Tensors inputs = declare_inputs();
      const StatefulCall called =
          call_with_state(evaluator_, inputs, [this](const Tensors& given) { return call(given); });
      if (evaluator_.diagnostics.empty()) finish(inputs, called);
    } catch (const Evaluator::Raised& raised) {
      evaluator_.diagnostics.push_back(raised.diagnostic);
    } catch (const LostValueUsed& used) {
      evaluator_.diagnostics.push_back(
          used.lost->reason.value_or(Diagnostic{"a result of the model could not be worked out"}));
    } catch (const Error& error) {
      evaluator_.diagnostics.insert(evaluator_.diagnostics.end(), error.diagnostics.begin(), error.diagnostics.end());
    }
    attempt_.diagnostics = evaluator_.diagnostics;
    attempt_.requirements = builder_.requirements;
    attempt_.unmerged_branches = evaluator_.unmerged_branches;
  }

 private:
  Tensors declare_inputs() {
    Tensors inputs;
    for (const Signature::Input& input : signature_.inputs) {
      if (kind_of(input.type->dtype) > DTypeKind::kFloating)
        throw Error("the input `{}` is {}, which runtimes do not take", input.name, input.type->dtype)
            .help("pass real tensors, and combine them in the model");
      inputs.push_back(builder_.new_value(*input.type));
      builder_.graph.input_names.push_back(input.name);
      define_empty_twins(inputs.back());
      if (input.symbol) ir::emit_all(ir::AsSize{*input.symbol}, {cast(inputs.back(), kInt64)});
    }
    for (const Condition& guard : signature_.guards) assume(guard);
    return inputs;
  }

  std::vector<Output> call(const Tensors& inputs) {
    std::vector<Value> values;
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::optional<DType> number = signature_.inputs[i].number;
      values.push_back(python_value(number ? cast(inputs[i], *number).as_number() : inputs[i]));
    }
    std::vector<Output> extras;
    const ir::Scope* scope = &builder_.scope();
    evaluator_.watched_modules = options_.also_outputs;
    evaluator_.on_module_result = [&](std::string_view module, const Value& result) {
      require(&builder_.scope() == scope,
              "the result of `{}` cannot be an output, since it is inside a run-time branch or loop", module);
      add_outputs(model_, evaluator_, result, std::string(module), extras);
    };

    std::vector<Output> outputs;
    add_outputs(model_, evaluator_, evaluator_.call_root(method_, signature_.arguments_from(values, evaluator_)), "",
                outputs);
    if (!evaluator_.diagnostics.empty()) return outputs;
    name_results(outputs);
    for (size_t i = 0; i < inputs.size(); ++i) {
      const std::string& name = signature_.inputs[i].name;
      const bool is_written =
          values[i].is<View*>() && !identical(std::get<View*>(values[i])->storage->contents.whole, inputs[i]);
      if (std::ranges::count(options_.also_outputs, name) > 0)
        add_outputs(model_, evaluator_, values[i], name + ".final", extras);
      else if (is_written)
        remark(fmt::format("the model writes to its input `{0}`; `--also-output {0}` gives the final value", name));
    }
    for (const std::string& name : options_.also_outputs) {
      const auto is_from = [&](const Output& extra) {
        return extra.name == name || extra.name.starts_with(name + ".");
      };
      if (std::ranges::none_of(extras, is_from) && evaluator_.diagnostics.empty())
        throw Error("`{}` is neither an input nor a submodule that gives a tensor", name)
            .help("name a submodule by its dotted path, as in `--also-output layer1.0`");
    }
    outputs.insert(outputs.end(), extras.begin(), extras.end());
    return outputs;
  }

  void name_results(std::vector<Output>& outputs) const {
    const std::vector<std::string>& chosen = options_.output_names;
    require(chosen.empty() || chosen.size() == outputs.size(),
            "`--output-names` gives {} names but the model has {} outputs", chosen.size(), outputs.size());
    for (size_t i = 0; i < outputs.size(); ++i) {
      std::string& name = outputs[i].name;
      if (method_.result_names.size() == outputs.size() && name.empty()) name = method_.result_names[i];
      if (name.empty()) name = i == 0 ? "output" : fmt::format("output_{}", i);
      if (chosen.empty()) continue;
      name = chosen[i];
      const bool is_taken =
          std::ranges::count(chosen, name) > 1 || std::ranges::count(builder_.graph.input_names, name) > 0;
      require(!name.empty() && !is_taken, "the output name `{}` is empty or already in use", name);
    }
  }

  void finish(const Tensors& inputs, const StatefulCall& called) {
    ir::Graph& graph = builder_.graph;
    require(!called.outputs.empty(), "the model returns no tensor or number");
    list_guards(builder_.scope().assumptions, 200);
    list_guards(builder_.requirements, 16);

    Tensors results;
    for (const Output& output : called.outputs) results.push_back(output.value);
    builder_.scope().block.parameters = inputs;
    for (const StateVariable& variable : called.state) builder_.scope().block.parameters.push_back(variable.input);
    results = builder_.checked(results);
    for (size_t i = 0; i < results.size(); ++i)
      if (called.outputs[i].list != nullptr) results[i] = as_list(results[i], *called.outputs[i].list);
    graph.body = builder_.close(builder_.scope(), results);

    std::unordered_set<std::string> taken(graph.input_names.begin(), graph.input_names.end());
    const auto unique = [&](const std::string& wanted) {
      std::string name = wanted;
      for (int count = 1; !taken.insert(name).second; ++count) name = fmt::format("{}_{}", wanted, count);
      return name;
    };
    for (const Output& output : called.outputs) graph.output_names.push_back(unique(output.name));
    const std::vector<StateVariable> needed = state_that_matters(called.state);
    graph.body.parameters = inputs;
    for (const StateVariable& variable : needed) {
      graph.input_names.push_back(unique(variable.name));
      graph.output_names.push_back(unique(graph.input_names.back() + ".next"));
      graph.body.parameters.push_back(variable.input);
      graph.body.results.push_back(variable.next.as_number(false));
      attempt_.lowered.state.emplace_back(graph.input_names.back(), evaluate_constant(variable.saved));
    }
    ir::remove_dead_code(graph);
  }

  // Long ones tell a reader nothing, and hold or make the output fail whether they are listed or not.
  void list_guards(const std::vector<Condition>& conditions, size_t most_parts) {
    std::vector<Condition>& guards = builder_.graph.guards;
    for (const Condition& guard : conditions) {
      const bool is_about_inputs =
          !certainly(guard) && std::ranges::none_of(symbols_in(guard.bit()), ir::is_data_dependent);
      if (is_about_inputs && has_at_most(most_parts, guard.bit()) && std::ranges::count(guards, guard) == 0)
        guards.push_back(guard);
    }
  }

  // What the results depend on, now or through later calls.
  std::vector<StateVariable> state_that_matters(const std::vector<StateVariable>& all) const {
    std::vector<StateVariable> needed;
    for (size_t before = all.empty() ? 0 : 1; before != needed.size();) {
      before = needed.size();
      Tensors wanted = builder_.graph.body.results;
      for (const StateVariable& variable : std::exchange(needed, {})) wanted.push_back(variable.next);
      const std::vector<bool> is_live = ir::live_inputs(builder_.graph, wanted);
      for (size_t i = 0; i < all.size(); ++i)
        if (is_live[is_live.size() - all.size() + i]) needed.push_back(all[i]);
    }
    return needed;
  }

  const Model& model_;
  const aten::Function& method_;
  const LoweringOptions& options_;
  const Signature& signature_;
  Attempt& attempt_;
  ir::Builder builder_;
  Memory memory_;
  Evaluator evaluator_;
};

}  // namespace

Attempt attempt_lowering(const Model& model, const Registry& registry, const aten::Function& method,
                         const LoweringOptions& options, const Signature& signature,
                         const std::unordered_set<const void*>& assumed_branches) {
  Attempt attempt;
  Lowering(model, registry, method, options, signature, attempt).run(assumed_branches);
  return attempt;
}

}  // namespace torchport
