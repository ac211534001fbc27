#include "lowering/evaluator/evaluator.h"

#include <algorithm>
#include <array>

#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/kept_operator.h"

namespace torchport {
namespace {

constexpr int kDeepestNesting = 300;  // Of calls and blocks together.
constexpr int64_t kMostSteps = 3'000'000;
constexpr size_t kMostDiagnostics = 200;

bool is_inside(std::string_view module, std::string_view outer) {
  return module.starts_with(outer) && (module.size() == outer.size() || module[outer.size()] == '.');
}

const Lost* find_lost(const Call& call) {
  for (const Argument& argument : call.arguments)
    if (const auto* lost = argument.value.get_if<const Lost*>()) return *lost;
  return nullptr;
}

// For `x.numel() == 0` and its kind, which must not be answered from the usual range of a size.
void allow_for_empty_inputs(Call& call) {
  static constexpr std::array kTests{"aten::eq", "aten::ne", "aten::lt",  "aten::le",
                                     "aten::gt", "aten::ge", "aten::Bool"};
  if (std::ranges::count(kTests, call.op) == 0) return;
  const auto has = [&](int64_t number) {
    return std::ranges::any_of(call.arguments, [&](const Argument& side) { return identical(side.value, number); });
  };
  if (call.op != "aten::Bool" && !has(0) && !(has(1) && (call.op == "aten::lt" || call.op == "aten::ge"))) return;
  for (Argument& side : call.arguments)
    if (const auto* size = side.value.get_if<Size>()) side.value = allowing_empty(*size);
}

// A trace saves the number in `x / 255.0` as a float64 tensor, which would widen the result. PyTorch turns it back into
// a number when it runs the file.
void restore_traced_number(const aten::Node& node, Call& call) {
  static constexpr std::array kArithmetic{"aten::add", "aten::sub", "aten::mul", "aten::div"};
  if (node.operands.size() < 2 || (node.op == "aten::div" && node.operands.size() > 2)) return;
  const auto* datum = std::get_if<Datum>(&node.operands[1].source);
  const auto* saved = datum != nullptr ? datum->get_if<const TensorData*>() : nullptr;
  if (saved == nullptr || (*saved)->rank() > 0 || std::ranges::count(kArithmetic, node.op) == 0) return;
  if (!call.arguments[0].value.is<View*>() || ((*saved)->dtype != kFloat64 && (*saved)->dtype != kInt64)) return;
  call.arguments[1].value = python_value(from_value<Tensor>(call.arguments[1].value).as_number());
}

}  // namespace

Evaluator::Evaluator(const Model& model, const Registry& registry)
    : model_(model),
      dispatcher_(registry, model.operator_version),
      saved_(model, [this](const aten::Function& setstate, Cell* object,
                           const Value& state) { call(setstate, {{object}, {state}}, ""); }),
      reported_(make_lost({})) {}

void Evaluator::load() { root_ = saved_.root(); }

Value Evaluator::call_root(const aten::Function& method, std::vector<Argument> arguments) {
  const Scoped facts(facts_, facts_);
  if (root_.is<Cell*>()) arguments.insert(arguments.begin(), {root_});
  return call(method, arguments, "");
}

Value Evaluator::call(const aten::Function& function, const std::vector<Argument>& arguments, std::string_view module) {
  const std::vector<aten::Parameter>& parameters = function.parameters;
  Values values(parameters.size(), Unset());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view keyword = arguments[i].keyword;
    const size_t place =
        keyword.empty() ? i : std::ranges::find(parameters, keyword, &aten::Parameter::name) - parameters.begin();
    require(place < values.size(), "`{}` is given an argument that it does not take", function.name);
    values[place] = arguments[i].value;
  }
  for (size_t i = 0; i < values.size(); ++i)
    if (values[i].is<Unset>() && parameters[i].default_value) values[i] = literal(*parameters[i].default_value);

  Frame frame{function, Values(function.values.size(), Unset()), module, frame_};
  const Scoped current(frame_, &frame);
  const Values results = run_block(function.body, values);
  return results.size() == 1 ? results[0] : make_tuple(results);
}

Evaluator::Values Evaluator::run_block(const aten::Block& block, const Values& parameters) {
  const Scoped depth(depth_, depth_ + 1);
  steps_ += 1 + std::ssize(block.nodes);
  if (depth_ > kDeepestNesting || steps_ > kMostSteps) {
    Abandoned abandoned;
    abandoned.diagnostic =
        locate({depth_ > kDeepestNesting
                    ? fmt::format("calls are nested more than {} deep, as in a recursion", kDeepestNesting)
                    : fmt::format("the model takes more than {} steps to work through", kMostSteps)});
    throw Abandoned(abandoned);
  }
  require(parameters.size() == block.parameters.size(), "a block takes {} values but is given {}",
          block.parameters.size(), parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i)
    frame_->values.at(static_cast<size_t>(block.parameters[i])) = parameters[i];
  for (const aten::Node& node : block.nodes) run_node(node);
  watch_inlined_modules(nullptr, block.results);
  Values results;
  for (const aten::Operand& result : block.results) results.push_back(read(result));
  return results;
}

Value Evaluator::read(const aten::Operand& operand) {
  if (const auto* datum = std::get_if<Datum>(&operand.source)) return literal(*datum);
  const Value& value = frame_->values.at(static_cast<size_t>(std::get<aten::ValueId>(operand.source)));
  const auto* maybe = value.get_if<const Maybe*>();
  if (maybe == nullptr) return value;
  const Condition is_present = facts_.decide((*maybe)->is_present);
  return certainly(is_present) ? (*maybe)->value : possibly(is_present) ? value : None();
}

void Evaluator::run_node(const aten::Node& node) {
  const Scoped running(frame_->node, &node);
  ir::Builder::current().origin = {node.location, node.module.empty() ? frame_->module : node.module, node.op};
  Values results;
  try {
    watch_inlined_modules(&node, node.operands);
    std::vector<Argument> arguments;
    for (const aten::Operand& operand : node.operands) arguments.push_back({read(operand), operand.keyword});
    const Value result = compute(node, arguments);
    const bool is_unpacked = node.results.size() > 1 || !node.blocks.empty() || node.op == "prim::Unpack";
    if (is_unpacked) results = unpacked(result, node.results.size());
    else results.assign(node.results.size(), result);
    require(results.size() == node.results.size(), "expected {} values to unpack but found {}", node.results.size(),
            results.size());
  } catch (const LostValueUsed& used) {
    // A loss that has no place of its own is shown where it is first met.
    Lost lost = *used.lost;
    if (lost.reason) lost.reason = locate(*lost.reason);
    results.assign(node.results.size(), lost.reason ? make_lost(lost) : used.lost);
  } catch (const Error& error) {
    for (const Diagnostic& diagnostic : error.diagnostics) report(diagnostic);
    results.assign(node.results.size(), reported_);
  }
  for (size_t i = 0; i < results.size(); ++i)
    frame_->values.at(static_cast<size_t>(node.results[i])) = std::move(results[i]);
}

Value Evaluator::compute(const aten::Node& node, const std::vector<Argument>& arguments) {
  if (!node.blocks.empty()) {
    Values operands;
    for (const Argument& argument : arguments) operands.push_back(argument.value);
    if (node.op == "prim::If" && node.blocks.size() == 2 && operands.size() == 1)
      return make_tuple(run_if(node, operands[0]));
    if (node.op == "prim::Loop" && node.blocks.size() == 1 && operands.size() >= 2)
      return make_tuple(run_loop(node, operands));
    refuse("`{}` with blocks does not convert", node.op);
  }
  if (node.op.starts_with("prim::"))
    if (std::optional<Value> result = run_structural(node, arguments)) return *result;
  if (std::ranges::count(kept_operators, node.op) > 0)
    return keep_operator({node.op, "", arguments}, frame_->function, node);
  Call call{node.op, node.overload, arguments};
  restore_traced_number(node, call);
  return call_operator(std::move(call));
}

Value Evaluator::call_operator(Call call) {
  try {
    // Putting a lost item in a container loses only that item.
    const bool only_stores = (call.op == "aten::append" || call.op == "aten::_set_item") && !call.arguments.empty() &&
                             call.arguments[0].value.is<Cell*>();
    if (const Lost* lost = find_lost(call); lost != nullptr && !only_stores) throw LostValueUsed(*lost);
    for (Argument& argument : call.arguments) argument.value = facts_.refine(argument.value);
    allow_for_empty_inputs(call);
    return dispatcher_.call(call);
  } catch (const LostValueUsed& used) {
    dispatcher_.require_defined(call.op);
    if (has_effects(call)) report(*used.lost);
    if (on_lost_argument) return on_lost_argument(call);
    throw;
  }
}

// Where calls are already inlined, a module's results are the values that are made inside it and used outside.
void Evaluator::watch_inlined_modules(const aten::Node* node, const std::vector<aten::Operand>& operands) {
  if (watched_modules.empty()) return;
  for (const aten::Operand& operand : operands) {
    const auto* id = std::get_if<aten::ValueId>(&operand.source);
    if (id == nullptr) continue;
    for (auto [next, end] = frame_->made_in_watched.equal_range(*id); next != end;) {
      if (node != nullptr && is_inside(node->module, next->second)) {
        ++next;
        continue;
      }
      if (const Value value = read(operand); value.is<View*>()) on_module_result(next->second, value);
      next = frame_->made_in_watched.erase(next);
    }
  }
  for (const std::string& module : watched_modules)
    if (node != nullptr && is_inside(node->module, module))
      for (const aten::ValueId result : node->results) frame_->made_in_watched.emplace(result, module);
}

// The user knows their own line better than the line of torch.nn that it led to.
Diagnostic Evaluator::locate(Diagnostic diagnostic) const {
  if (!diagnostic.where.file.empty() || !diagnostic.module.empty() || frame_ == nullptr) return diagnostic;
  diagnostic.module = frame_->node != nullptr && !frame_->node->module.empty() ? frame_->node->module : frame_->module;
  for (const Frame* frame = frame_; frame != nullptr; frame = frame->caller) {
    const SourceLine line = frame->node != nullptr ? frame->node->location.source() : SourceLine();
    const bool is_users = !line.file.empty() && ("/" + line.file).find("/torch/") == std::string::npos;
    if (is_users || diagnostic.where.file.empty()) diagnostic.where = line;
    if (is_users) break;
  }
  return diagnostic;
}

// Each fault is shown once, however many layers have it.
void Evaluator::report(const Diagnostic& diagnostic) {
  const bool is_new = std::ranges::count(diagnostics, diagnostic.message, &Diagnostic::message) == 0;
  if (is_new && diagnostics.size() < kMostDiagnostics) diagnostics.push_back(locate(diagnostic));
}

void Evaluator::report(const Lost& lost) {
  if (lost.reason) report(*lost.reason);
  if (lost.branch != nullptr) unmerged_branches.insert(lost.branch);
}

}  // namespace torchport
