// Evaluation can teach something about the inputs: that a size must be 3, or that a guess at a type was wrong. Sizes
// never change once built, so the lesson is applied to the signature and the model is evaluated again.
#include "lowering/lower.h"

#include <algorithm>

#include "lowering/entry/attempt.h"
#include "lowering/entry/proposals.h"

namespace torchport {
namespace {

constexpr int kMostAttempts = 16;

// If `condition` says that a named size is a number or another named size, makes it so. Gives whether it did.
bool bind_size(Signature& signature, const Condition& condition, std::unordered_map<Size, Size>& bound) {
  const Size bit = substitute(condition.bit(),
                              [&](const Size& symbol) { return bound.contains(symbol) ? bound.at(symbol) : symbol; });
  if (bit.kind() == Size::Kind::kMin) {
    const bool binds_first = bind_size(signature, Condition(bit.operands()[0]), bound);
    return bind_size(signature, Condition(bit.operands()[1]), bound) || binds_first;
  }
  if (bit.kind() != Size::Kind::kIsZero || std::ranges::any_of(symbols_in(bit), ir::is_data_dependent)) return false;
  // The name that comes later in the signature gives way.
  Shape sizes;
  for (const Signature::Input& input : signature.inputs)
    sizes.insert(sizes.begin(), input.type->shape.rbegin(), input.type->shape.rend());
  const Size difference = bit.operands()[0];
  for (const Size& symbol : sizes) {
    for (const Size& value : {symbol - difference, symbol + difference}) {
      if (symbol.kind() != Size::Kind::kSymbol || (!value.is_constant() && std::ranges::count(sizes, value) == 0) ||
          value.kind() > Size::Kind::kSymbol)
        continue;
      const auto replace = [&](const Size& other) { return other == symbol ? value : other; };
      for (auto& [earlier, meaning] : bound) meaning = replace(meaning);
      bound.emplace(symbol, value);
      signature.substitute(replace);
      return true;
    }
  }
  return false;
}

bool bind_sizes(Signature& signature, const std::vector<Condition>& conditions) {
  std::unordered_map<Size, Size> bound;
  for (const Condition& condition : conditions) bind_size(signature, condition, bound);
  return !bound.empty();
}

Attempt converge(const Model& model, const Registry& registry, const aten::Function& method,
                 const LoweringOptions& options, Signature& signature) {
  bind_sizes(signature, std::vector(signature.guards));
  std::unordered_set<const void*> assumed;
  for (int count = 1;; ++count) {
    Attempt attempt = attempt_lowering(model, registry, method, options, signature, assumed);
    if (count == kMostAttempts) return attempt;
    if (bind_sizes(signature, attempt.requirements)) continue;
    const size_t before = assumed.size();
    if (!attempt.diagnostics.empty()) assumed.merge(attempt.unmerged_branches);
    if (assumed.size() == before) return attempt;
  }
}

// Whether the guards let through the very inputs that a trace was made with.
bool admits_examples(const Signature& signature, const ir::Graph& graph) {
  const auto example_of = [&](const Size& symbol) {
    for (const Signature::Input& input : signature.inputs)
      if (input.example && input.example->rank() > 0 && input.type->rank() > 0 && input.type->shape[0] == symbol)
        return input.example->shape[0];
    return symbol;
  };
  return std::ranges::none_of(graph.guards,
                              [&](const Condition& guard) { return substitute(guard.bit(), example_of) == 0; });
}

}  // namespace

const aten::Function& find_entry(const Model& model, const std::string& wanted) {
  const auto* module = model.root.get_if<Instance*>();
  if (module == nullptr) {
    const auto found = model.functions.find(wanted.empty() ? "graph" : wanted);
    require(found != model.functions.end(), "the file has no function `{}`", wanted.empty() ? "graph" : wanted);
    return found->second;
  }
  const std::vector<std::string_view> methods = model.methods();
  const std::string name = !wanted.empty() ? wanted : methods.size() == 1 ? std::string(methods[0]) : "forward";
  if (const aten::Function* method = model.find_method((*module)->class_name, name)) return *method;
  Error error("the model has no method `{}`", name);
  if (!methods.empty()) error.help("choose one with `--method`: {}", join(methods, ", "));
  throw Error(std::move(error));
}

Lowered lower_model(const Model& model, const LoweringOptions& options) {
  thread_local const Registry kStandard = standard_operators();
  std::optional<Registry> extended;
  if (options.define_operators != nullptr) options.define_operators(extended.emplace(standard_operators()));
  const Registry& registry = extended ? *extended : kStandard;
  const aten::Function& method = find_entry(model, options.method);
  const Signature partial = make_signature(model, method, options, [&](std::string_view parameter) {
    return find_dict_keys(model, registry, method, parameter);
  });

  std::vector<Signature> proposals = propose_signatures(model, registry, method, partial);
  std::vector<Diagnostic> refusal;
  for (Signature& signature : proposals) {
    Attempt attempt = converge(model, registry, method, options, signature);
    const bool is_last = &signature == &proposals.back();
    if (attempt.diagnostics.empty() && (is_last || admits_examples(signature, attempt.lowered.graph)))
      return std::move(attempt.lowered);
    if (!refusal.empty() || attempt.diagnostics.empty()) continue;
    refusal = std::move(attempt.diagnostics);
    const auto fault = std::ranges::find(refusal, "", &Diagnostic::missing_operator);
    if (fault == refusal.end()) break;  // Other types would not bring the operators.
    for (size_t i = 0; i < partial.inputs.size(); ++i) {
      if (partial.inputs[i].type || partial.inputs[i].example) continue;
      fault->help.push_back(fmt::format("the type of `{0}` was a guess; correct it in `--input '{0}={1}'`",
                                        partial.inputs[i].name, *signature.inputs[i].type));
    }
  }
  throw Error(std::move(refusal));
}

}  // namespace torchport
