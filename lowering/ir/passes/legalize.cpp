#include "lowering/ir/passes/legalize.h"

#include <algorithm>
#include <array>

#include "lowering/ir/build/math.h"
#include "lowering/ir/passes/compute_sizes.h"
#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

constexpr int kDeepest = 48;  // Expansions within expansions. Only a cycle among them gets this far.

// The operands that are data, as opposed to the condition of a `select`, start here.
size_t first_data_operand(const Node& node) { return name_of(node.op) == "select" ? 1 : 0; }

DType working_dtype(const Node& node) {
  return (node.operands.empty() ? node.results.front() : node.operands[first_data_operand(node)]).dtype();
}

Tensors computed_in(DType dtype, const Node& node) {
  Tensors operands = node.operands;
  for (Tensor& x : std::span(operands).subspan(first_data_operand(node)))
    if (x.dtype() == working_dtype(node)) x = cast(x, dtype);
  Tensors results = emit_all(node.op, operands);
  for (size_t i = 0; i < results.size(); ++i) results[i] = cast(results[i], node.results[i].dtype());
  return results;
}

class Legalizer : public Rewriter {
 public:
  Legalizer(Graph& graph, const Target& target, int version, std::string_view title)
      : Rewriter(graph), target_(target), version_(version), title_(title) {}

 private:
  Block rebuild(const Block& block) override {
    Block result;
    symbols_.within(block, [&] { result = Rewriter::rebuild(block); });
    return result;
  }

  void visit(const Node& node) override { visit(node, 0); }

  void visit(const Node& node, int depth) {
    const Op& op = node.op;
    const bool stays = op.as<Native>() != nullptr || op.as<Constant>() != nullptr || op.as<Relabel>() != nullptr;
    try {
      if (stays || !node.blocks.empty()) copy(node);
      else if (op.as<AsSize>() == nullptr) lower(node, depth);
    } catch (const Error&) {
      symbols_.define(symbols_defined_by(node));  // Or its users would be refused too.
      throw;
    }
    symbols_.define(symbols_defined_by(node));
  }

  // The replacement is drafted aside, on the old operands, so that forms and simplifications see how those were made.
  void lower(const Node& node, int depth) {
    const Block draft = builder.block({}, [&] { return depth < kDeepest ? replacement(node) : Tensors(); });
    if (draft.results.empty()) throw no_form(node);
    for (const Node* part : draft.nodes) visit(*part, depth + 1);
    replace(node.results, replaced(draft.results));
    builder.offer(node);
  }

  Tensors replacement(const Node& node) const {
    if (const auto* sizes = node.op.as<Sizes>()) return {compute_sizes(*sizes, symbols_)};
    const DType dtype = working_dtype(node);
    const Site site{node.operands, types_of(node.results), version_};
    for (const Target::Form& form : target_.forms_of(node.op))
      if (Tensors results = applies(form, dtype) ? form.build(node.op, site) : Tensors(); !results.empty())
        return results;

    const auto has_form_in = [&](DType other) {
      return std::ranges::any_of(target_.forms_of(node.op), [&](const auto& form) { return applies(form, other); });
    };
    const bool may_cast = !has_form_in(dtype) && !node.operands.empty() && node.op.as<Cast>() == nullptr;
    for (const DType wider : is_floating(dtype) ? std::array{kFloat32, kFloat64} : std::array{kInt32, kInt64})
      if (may_cast && has_form_in(wider) && holds_exactly(wider, dtype)) return computed_in(wider, node);
    if (Tensors results = node.op.expand(node.operands); !results.empty()) return results;
    if (!may_cast || dtype != kFloat64 || !has_form_in(kFloat32)) return {};
    remark(fmt::format("`{}` is computed in float32, since runtimes lack it in float64", name_of(node.op)));
    return computed_in(kFloat32, node);
  }

  bool applies(const Target::Form& form, DType dtype) const {
    return form.support.since <= version_ && form.support.dtypes.has(dtype);
  }

  Error no_form(const Node& node) const {
    Error error("{} cannot do this `{}` in {}", title_, name_of(node.op), working_dtype(node));
    if (!node.origin.op.empty()) error.note("it is part of `{}`", node.origin.op);
    return error;
  }

  const Target& target_;
  int version_;
  std::string_view title_;
  SymbolTable symbols_;
};

}  // namespace

void legalize(Graph& graph, const Target& target, int version, std::string_view title) {
  remove_dead_code(graph);
  Legalizer(graph, target, version, title).run();
  remove_dead_code(graph);
}

void expand_composites(Graph& graph) {
  rewrite(graph, [](const Node& node, const Tensors& operands) {
    Tensors results = node.op.expand(operands);
    return results.empty() ? std::nullopt : std::optional(std::move(results));
  });
}

}  // namespace torchport::ir
