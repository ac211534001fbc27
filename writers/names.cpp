#include "writers/names.h"

#include <unordered_set>

#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

// A relabelled value is the same one at run time.
Tensor unlabelled(Tensor x) {
  while (ir::made_by<ir::Relabel>(x) != nullptr) x = ir::operand_of(x);
  return x;
}

}  // namespace

Names::Names(const ir::Graph& graph) {
  for (size_t i = 0; i < graph.input_names.size(); ++i) reserve(assign(graph.body.parameters[i], graph.input_names[i]));
  for (size_t i = 0; i < graph.output_names.size(); ++i) {
    const Tensor result = unlabelled(graph.body.results[i]);
    if (!has(result) || of(result) != graph.output_names[i]) reserve(graph.output_names[i]);
  }
}

void Names::reserve(const std::string& name) {
  if (!counts_.emplace(name, 0).second)
    throw Error("two inputs or outputs are named `{}`", name).help("name the outputs with `--output-names`");
}

std::string Names::for_node(std::string_view op, const ir::Origin& origin) {
  return origin.module.empty() ? std::string(op) : fmt::format("{}/{}", printable(origin.module), op);
}

std::string Names::unique(const std::string& wanted) {
  std::string name = wanted;
  while (!counts_.emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++counts_[wanted]);
  return name;
}

void Names::give_results(const ir::Block& block, const std::vector<std::string>& names) {
  const std::unordered_set<const ir::Node*> own(block.nodes.begin(), block.nodes.end());
  for (size_t i = 0; i < block.results.size(); ++i)
    if (const ir::Value* result = unlabelled(block.results[i]).value(); own.contains(result->producer))
      names_.emplace(result, names[i]);
}

const std::string& Names::of(Tensor x) {
  x = unlabelled(x);
  const auto* constant = ir::made_by<ir::Constant>(x);
  if (constant == nullptr) return names_.at(x.value());
  std::string& name = weight_names_[x.value()->producer->op];
  if (!name.empty()) return name;
  name = unique(constant->label.empty() ? "const" : printable(constant->label));
  weights_.push_back({name, constant->data});
  return name;
}

}  // namespace torchport
