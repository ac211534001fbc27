// The parts of an inspection are gathered one by one, and a part that fails is a fault that costs only that part.
#include "converter/inspect/inspect.h"

#include <algorithm>

#include "converter/inspect/archive.h"
#include "converter/inspect/drawing.h"
#include "converter/inspect/tree.h"
#include "converter/inspect/verdicts.h"
#include "converter/spelling.h"
#include "converter/steps.h"
#include "converter/targets.h"
#include "graph/aten_text.h"
#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/optimize.h"
#include "readers/read_model.h"

namespace torchport {
namespace {

std::string declaration(std::string_view name, const aten::Function& method) {
  std::vector<std::string> parameters;
  for (size_t i = 1; i < method.parameters.size(); ++i) {
    const std::string type = parameter_type(method, i);
    parameters.push_back(fmt::format("{}{}{}", method.parameters[i].name, type.empty() ? "" : ": ", type));
  }
  const std::string result = method.result_type.name.empty() ? "" : " -> " + to_text(method.result_type);
  return fmt::format("{}({}){}", name, join(parameters, ", "), result);
}

void describe_signature(const Lowered& lowered, Inspection& out) {
  const ir::Graph& graph = lowered.graph;
  const size_t state_count = lowered.state.size();
  out.inputs = ports(graph.input_names, graph.body.parameters);
  out.outputs = ports(graph.output_names, graph.body.results);
  out.state.assign(out.inputs.end() - std::ssize(lowered.state), out.inputs.end());
  out.inputs.resize(out.inputs.size() - state_count);
  out.outputs.resize(out.outputs.size() - state_count);
  for (const Condition& guard : graph.guards) out.guards.push_back(to_string(guard));
}

std::vector<Inspection::Total> count_operators(const std::vector<Inspection::Node>& nodes) {
  Tally operators;
  for (const Inspection::Node& node : nodes)
    if (node.name.empty()) operators.add(node.op, 1, 0);
  return operators.largest_first();
}

// The graph is drawn before it is optimized, while it still has the layers that its author knows.
void describe_graph(const Model& model, const ConvertOptions& options, Sources& sources, Inspection& out) {
  for (const std::string_view name : model.methods())
    out.methods.push_back(declaration(name, find_entry(model, std::string(name))));
  ir::Graph graph;
  const std::vector<Diagnostic> blockers = refusal_of([&] {
    require_graph(model);
    Lowered lowered = lower_model(model, lowering_options(options));
    describe_signature(lowered, out);
    graph = std::move(lowered.graph);
    ir::remove_dead_code(graph);
    out.nodes = draw_lowered(graph, sources);
    ir::optimize(graph);
  });
  // If this refuses too, it is for want of a method, which the blockers already say.
  if (out.nodes.empty()) refusal_of([&] { out.nodes = draw_saved(model, find_entry(model, options.method), sources); });
  out.operators = count_operators(out.nodes);
  out.verdicts = judge_targets(model, graph, blockers, out.faults, options);
}

}  // namespace

Inspection inspect(const ConvertOptions& options, Detail detail) {
  check_usage(options);
  Model model;
  Inspection out{.file = options.model.string(), .faults = refusal_of([&] { read_into(model, options.model); })};
  if (model.format.empty()) throw Error(out.faults);
  if (!out.faults.empty()) model.functions.clear();  // One may be half made.
  out.format = model.format;
  out.version = model.version;
  const auto gather = [&](const std::function<void()>& part) {
    std::ranges::move(refusal_of(part), std::back_inserter(out.faults));
  };

  out.sizes = archive_sizes(model, std::filesystem::file_size(options.model));
  for (const Model::Entry& entry : model.entries)
    out.entries.push_back({entry.name, entry.size, entry.compressed_size});
  out.extras = read_extras(model);
  for (const auto& [name, is_known] : model.pickled_globals) out.globals.push_back({name, is_known});

  TensorList tensors;
  gather([&] {
    for (const auto& [name, tensor] : named_tensors(model)) tensors.add(name, tensor);
    out.tree = grow_tree(model, tensors);
  });
  tensors.describe(model, out);
  if (detail == Detail::kFull) gather([&] { tensors.measure(out.tensors); });

  Sources sources(detail);
  describe_graph(model, options, sources, out);
  if (detail == Detail::kFull) out.code = split_code(model, sources);
  out.sources = std::move(sources.lines);
  return out;
}

}  // namespace torchport
