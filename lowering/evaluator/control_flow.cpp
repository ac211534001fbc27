// Branches and loops: decided now where they can be, and otherwise left to run time.
#include <algorithm>

#include "lowering/evaluator/evaluator.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/control.h"

namespace torchport {
namespace {

// A loop is left to run time if it would take both more passes and more nodes than this to unroll.
constexpr int64_t kMostUnrolledPasses = 32;
constexpr int64_t kMostUnrolledNodes = 1000;

bool only_raises(const aten::Block& block) {
  return std::ranges::any_of(block.nodes, [](const aten::Node& node) {
    return node.op == "prim::RaiseException" ||
           (node.op == "prim::If" && std::ranges::all_of(node.blocks, only_raises));
  });
}

// As opposed to the values in a tensor.
bool is_about_sizes(const Condition& condition) {
  return std::ranges::all_of(symbols_in(condition.bit()), [](const Size& symbol) {
    return symbol.range().min >= 0 && symbol.range().max == kCountRange.max;
  });
}

// What a condition on sizes is where they are ordinary: not 0 or 1, not equal to each other, and not huge.
bool usually_holds(const Condition& condition) {
  const std::vector<Size> symbols = symbols_in(condition.bit());
  return substitute(condition.bit(), [&](const Size& symbol) {
           return 24 * (1 + (std::ranges::find(symbols, symbol) - symbols.begin()));
         }) == 1;
}

int64_t count_computations(std::span<const ir::Node* const> nodes) {
  return std::ranges::count_if(nodes, [](const ir::Node* node) { return !node->operands.empty(); });
}

}  // namespace

Evaluator::Values Evaluator::run_if(const aten::Node& node, const Value& given) {
  const aten::Block& then = node.blocks[0];
  const aten::Block& otherwise = node.blocks[1];
  if (const auto* lost = given.get_if<const Lost*>()) {
    if (only_raises(then) || only_raises(otherwise)) return run_block(only_raises(then) ? otherwise : then);
    return run_blindly(node, **lost, {});
  }
  const Condition condition = facts_.decide(from_value<Condition>(given));
  if (condition.bit().is_constant()) return run_block(certainly(condition) ? then : otherwise);
  if (only_raises(then)) return run_guarded(otherwise, !condition);
  if (only_raises(otherwise)) return run_guarded(then, condition);
  if (!assumed_branches.contains(&node) || !is_about_sizes(condition)) return run_both_sides(node, condition);
  const Condition assumed = usually_holds(condition) ? condition : !condition;
  assume(assumed);
  if (std::ranges::any_of(symbols_in(assumed.bit()), ir::is_data_dependent)) {
    const SourceLine line = node.location.source();
    remark(fmt::format(
        "the output fails if the data take the rare side of the branch at {}:{}, whose sides differ in type",
        line.file.substr(line.file.rfind('/') + 1), line.line));
  }
  facts_.add(assumed);
  return run_block(usually_holds(condition) ? then : otherwise);
}

Evaluator::Values Evaluator::run_guarded(const aten::Block& block, const Condition& guard) {
  if (ir::Builder& builder = ir::Builder::current(); builder.is_at_top())
    builder.requirements.push_back(without_twins(guard));
  facts_.add(guard, true);
  return run_block(block);
}

Evaluator::Values Evaluator::run_both_sides(const aten::Node& node, const Condition& condition) {
  Boundary boundary = Boundary::here();
  if (is_about_sizes(condition)) boundary.branch = &node;
  const size_t faults = diagnostics.size();
  std::vector<Outcome> sides;
  for (const Condition& side : {condition, !condition}) {
    try {
      const Scoped facts(facts_, facts_);
      facts_.add(side);
      sides.push_back(try_path(boundary, [&] { return run_block(node.blocks[sides.size()]); }));
    } catch (const Abandoned&) {
      throw;
    } catch (const Raised&) {
      diagnostics.resize(faults);
      return run_guarded(node.blocks[1 - sides.size()], !side);
    }
  }
  if (diagnostics.size() > faults && boundary.branch != nullptr) unmerged_branches.insert(&node);
  return join_branches(condition, boundary, sides[0], sides[1]);
}

// Nothing can come of a block whose condition is lost, but it may still hold operators that the user should hear of.
Evaluator::Values Evaluator::run_blindly(const aten::Node& node, const Lost& lost, const Values& carried) {
  report(lost);
  const size_t faults = diagnostics.size();
  Values parameters = carried;
  if (node.op == "prim::Loop") parameters.insert(parameters.begin(), &lost);
  Values results(node.results.size(), reported_);
  for (const aten::Block& block : node.blocks) {
    const Scoped facts(facts_, facts_);
    try {
      const Outcome outcome = try_path(Boundary::here(), [&] { return run_block(block, parameters); });
      for (const auto& [cell, contents] : outcome.changes)
        if (cell->kind != Cell::Kind::kObject) Memory::current().restore(*cell, {.whole = reported_});
      // An input that passes through may yet reach an operator that tells its type.
      for (size_t i = 1; i <= std::min(results.size(), outcome.values.size()); ++i)
        if (const auto* passed = outcome.values.end()[-i].get_if<const Lost*>();
            passed != nullptr && (*passed)->untyped_inputs != 0)
          results.end()[-i] = *passed;
    } catch (const Abandoned&) {
      throw;
    } catch (const Raised&) {
      continue;
    }
  }
  const auto may_be_spurious = [](const Diagnostic& found) { return found.missing_operator.empty(); };
  diagnostics.erase(
      std::remove_if(diagnostics.begin() + static_cast<ptrdiff_t>(faults), diagnostics.end(), may_be_spurious),
      diagnostics.end());
  return results;
}

// `state` is whether to go on, and then the carried values.
Evaluator::Values Evaluator::run_loop(const aten::Node& node, Values operands) {
  const aten::Block& body = node.blocks[0];
  Values state(operands.begin() + 1, operands.end());
  require(body.results.size() == state.size(), "a loop carries {} values but its body gives {}", state.size(),
          body.results.size());
  const auto carried = [](const Values& all) { return Values(all.begin() + 1, all.end()); };
  const std::vector<const ir::Node*>& nodes = ir::Builder::current().scope().block.nodes;
  int64_t computations = 0;
  int attempts = 0;
  for (int64_t done = 0;; ++done) {
    for (const Value& control : {operands[0], state[0]})
      if (const auto* lost = control.get_if<const Lost*>()) return run_blindly(node, **lost, carried(state));
    const Size most = from_value<Size>(operands[0]);
    const Condition goes_on = facts_.decide(from_value<Condition>(state[0])) & facts_.decide(Size(done) < most);
    if (!possibly(goes_on)) return carried(state);

    // A `while` loop gives no count, so it shows itself to be long only by being so.
    const int64_t passes = most.is_constant() && most.constant() < kCountRange.max ? most.constant() : done;
    const bool is_long = done > 0 && passes > kMostUnrolledPasses && computations * passes > kMostUnrolledNodes * done;
    // Where a pass is certain to come, a loop that will not roll may do so once that pass has set the types.
    if (!certainly(goes_on) || ((is_long || !most.is_constant()) && attempts++ < 2))
      if (const std::optional<Values> rolled = roll_loop(body, done, most, state, !certainly(goes_on)))
        return carried(*rolled);

    const size_t before = nodes.size();
    state[0] = done;
    state = run_block(body, state);
    computations += count_computations(std::span(nodes).subspan(before));
  }
}

std::optional<Evaluator::Values> Evaluator::roll_loop(const aten::Block& body, int64_t done, const Size& most,
                                                      const Values& state, bool must) {
  ir::Builder& builder = ir::Builder::current();
  const size_t faults = diagnostics.size();
  Join join(Boundary::here());
  Outcome start{{state.begin() + 1, state.end()}};
  Tensor goes_on;
  Outcome pass;
  try {
    pass = join.settle(start, [&](Values parameters) {
      const Scoped facts(facts_, facts_);
      diagnostics.resize(faults);
      const Tensor index = builder.new_value({kInt64});
      builder.scope().block.parameters.insert(builder.scope().block.parameters.begin(), index);
      parameters.insert(parameters.begin(), as_size(index, kCountRange) + done);
      const Values results = run_block(body, parameters);
      const auto* lost = results[0].get_if<const Lost*>();
      if (lost != nullptr) report(**lost);
      goes_on = lost != nullptr ? false : from_value<Condition>(results[0]);
      return Values(results.begin() + 1, results.end());
    });
  } catch (const Abandoned&) {
    throw;
  } catch (const Raised& raised) {
    report(raised.diagnostic);
  }
  if (!must && (diagnostics.size() > faults || join.has_mismatch() || !pass.scope)) {
    diagnostics.resize(faults);
    return std::nullopt;
  }
  if (!pass.scope) throw LostValueUsed(*reported_);

  Tensors operands = join.pack(start);
  operands.insert(operands.begin(), {most == Range().max ? most : most - done, from_value<Condition>(state[0])});
  Tensors next = join.pack(pass);
  next.insert(next.begin(), goes_on);
  Values results = join.unpack(builder.add(ir::Loop{join.leaf_types()}, operands, {builder.close(*pass.scope, next)}));
  results.insert(results.begin(), false);
  return results;
}

}  // namespace torchport
