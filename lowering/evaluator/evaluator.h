// Runs an aten graph on values that are partly known, leaving in the target IR whatever has to wait for run time.
//
// It is an interpreter. Calls are followed, so they leave no trace; a branch whose condition is known is only the side
// taken; a short loop is unrolled. A node that fails is reported, its results are lost, and the run goes on, so that
// one run finds everything that blocks a model.
//
// evaluator.cpp has the straight-line part, objects.cpp the nodes for Python's structures, and control_flow.cpp the
// rest.
#pragma once

#include "lowering/evaluator/dispatch.h"
#include "lowering/evaluator/facts.h"
#include "lowering/evaluator/join.h"
#include "lowering/evaluator/saved_values.h"

namespace torchport {

class Evaluator {
 public:
  /// Thrown when the program certainly raises an exception.
  struct Raised : std::exception {
    Diagnostic diagnostic;
  };
  /// Thrown at a limit, where carrying on would take too long.
  struct Abandoned : Raised {};

  Evaluator(const Model& model, const Registry& registry);

  /// Calls a method of the root module.
  Value call_root(const aten::Function& method, std::vector<Argument> arguments);
  Value literal(const Datum& datum) { return saved_.literal(datum); }
  const Dispatcher& dispatcher() const { return dispatcher_; }
  /// Runs each `__setstate__`. It comes before any call.
  void load();
  /// Records why a value that is needed was lost.
  void report(const Lost& lost);

  std::vector<Diagnostic> diagnostics;
  /// Branches on sizes whose sides could not be merged. In another run they can be `assumed_branches`, of which
  /// only the likelier side is converted.
  std::unordered_set<const void*> unmerged_branches;
  std::unordered_set<const void*> assumed_branches;
  std::vector<std::string> kept_operators;
  /// Sees each call of an operator that has a lost argument, and says what its result is.
  std::function<const Lost*(const Call&)> on_lost_argument;
  /// Sees each result that leaves one of `watched_modules`.
  std::vector<std::string> watched_modules;
  std::function<void(std::string_view module, const Value& result)> on_module_result;

 private:
  using Values = std::vector<Value>;

  struct Frame {
    const aten::Function& function;
    Values values;
    std::string_view module;
    const Frame* caller = nullptr;
    const aten::Node* node = nullptr;  // That is running.
    std::unordered_multimap<aten::ValueId, std::string_view> made_in_watched;
  };

  Value call(const aten::Function& function, const std::vector<Argument>& arguments, std::string_view module);
  Values run_block(const aten::Block& block, const Values& parameters = {});
  void run_node(const aten::Node& node);
  Value compute(const aten::Node& node, const std::vector<Argument>& arguments);
  Value call_operator(Call call);

  Value read(const aten::Operand& operand);
  void watch_inlined_modules(const aten::Node* node, const std::vector<aten::Operand>& operands);
  Diagnostic locate(Diagnostic diagnostic) const;
  void report(const Diagnostic& diagnostic);

  std::optional<Value> run_structural(const aten::Node& node, const std::vector<Argument>& arguments);
  Value get_attribute(const Value& owner, std::string_view name);
  Value call_method(Cell* self, std::string_view name, std::vector<Argument> arguments);

  Values run_if(const aten::Node& node, const Value& condition);
  Values run_both_sides(const aten::Node& node, const Condition& condition);
  Values run_guarded(const aten::Block& block, const Condition& guard);
  Values run_loop(const aten::Node& node, Values operands);
  std::optional<Values> roll_loop(const aten::Block& body, int64_t done, const Size& most, const Values& state,
                                  bool must);
  Values run_blindly(const aten::Node& node, const Lost& lost, const Values& carried);

  const Model& model_;
  Dispatcher dispatcher_;
  SavedValues saved_;
  Value root_;
  Frame* frame_ = nullptr;
  Facts facts_;
  const Lost* const reported_;
  int depth_ = 0;
  int64_t steps_ = 0;
};

/// Sets a variable until the end of the scope.
template <class T>
class Scoped {
 public:
  Scoped(T& variable, T value) : variable_(variable), earlier_(std::exchange(variable, std::move(value))) {}
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { variable_ = std::move(earlier_); }

 private:
  T& variable_;
  T earlier_;
};

}  // namespace torchport
