#include "converter/convert.h"

#include "converter/metadata.h"
#include "converter/spelling.h"
#include "converter/steps.h"
#include "converter/targets.h"
#include "converter/word_lists.h"
#include "converter/wording.h"
#include "graph/aten_text.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/float16.h"
#include "lowering/ir/passes/legalize.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/text.h"
#include "readers/read_model.h"
#include "writers/weights/weights.h"

namespace torchport {
namespace {

Lowered lower_and_optimize(const Model& model, const ConvertOptions& options) {
  require_graph(model);
  Lowered lowered = lower_model(model, lowering_options(options));
  ir::optimize(lowered.graph);
  if (options.fp16) ir::narrow_to_float16(lowered.graph);
  add_word_lists(lowered, options);
  // How the tests hold each composite's expansion to the same results as its native form.
  if (std::getenv("TORCHPORT_EXPAND_COMPOSITES") != nullptr) ir::expand_composites(lowered.graph);
  return lowered;
}

void write_state(const Lowered& lowered, OutputFiles& files) {
  const std::filesystem::path path = files.beside(".state.npz");
  if (lowered.state.empty()) return files.omit(path);
  std::vector<NamedTensor> tensors;
  for (const auto& [name, value] : lowered.state) tensors.push_back({name, &value});
  write_npz(tensors, files.add(path));
}

// The targets that can do `graph`, if `wanted` cannot. A refusal for any other reason, such as a full disk, has none.
std::vector<std::string_view> alternatives(const Target& wanted, const Model& model, const ir::Graph& graph) {
  const auto can = [&](const Target& target) {
    return target.write_graph != nullptr && refusal_of([&] { rehearse(target, model, graph); }).empty();
  };
  std::vector<std::string_view> extensions;
  if (can(wanted)) return extensions;
  for (const Target& other : all_targets())
    if (&other != &wanted && can(other)) extensions.push_back(other.extension);
  return extensions;
}

// Nearly all of a large output is its weights.
void report_progress(const std::vector<const TensorData*>& weights, const Target& target, const ConvertOptions& options,
                     OutputFiles& files) {
  if (!options.progress) return;
  double total = 1;
  for (const TensorData* weight : weights) total += static_cast<double>(weight->byte_count()) * target.growth;
  files.on_write = [&options, total](uint64_t done) {
    options.progress(std::min(static_cast<double>(done) / total, 1.0));
  };
}

Summary write_weights(const Model& model, const Target& target, const ConvertOptions& options, OutputFiles& files) {
  std::vector<const TensorData*> weights;
  for (const auto& [name, data] : named_tensors(model)) weights.push_back(data);
  report_progress(weights, target, options, files);
  target.write_weights(model, files.main());
  return {.contents = counted(weights.size(), "tensor")};
}

Summary write_graph(const Model& model, const Target& target, const ConvertOptions& options, OutputFiles& files) {
  Lowered lowered = lower_and_optimize(model, options);
  ir::Graph& graph = lowered.graph;
  add_metadata(model, graph);
  std::vector<const TensorData*> weights;
  ir::for_each_node(graph.body, [&](const ir::Node& node) {
    if (const auto* weight = node.op.as<ir::Constant>()) weights.push_back(&weight->data);
  });
  report_progress(weights, target, options, files);

  Summary summary;
  const ir::Block original = graph.body;
  try {
    summary.contents = target.write_graph(graph, options, files);
  } catch (Error& refusal) {
    graph.body = original;
    if (const auto others = alternatives(target, model, graph); !others.empty())
      refusal.help("another target can do this model: end the output's name in {}", join(others, " or "));
    throw;
  }
  write_state(lowered, files);
  summary.inputs = ports(graph.input_names, graph.body.parameters);
  summary.outputs = ports(graph.output_names, graph.body.results);
  for (const Condition& guard : graph.guards) summary.guards.push_back(to_string(guard));
  summary.remarks = graph.remarks;
  return summary;
}

// Refuses an output that differs from the cases, and otherwise gives a remark for the summary.
std::string verify_unpublished(OutputFiles& files, const ConvertOptions& options) {
  const Verification verification =
      verify(files.path(), options.cases, options.tolerance, std::bind_front(&OutputFiles::preview, &files));
  std::vector<Diagnostic> mismatches;
  double largest = 0;
  for (const Comparison& each : verification.comparisons) {
    largest = std::max(largest, each.absolute_error);
    if (each.passed) continue;
    Diagnostic& mismatch = mismatches.emplace_back();
    mismatch.message = fmt::format("the output `{}` differs from `{}`", each.output, each.case_file.string());
    mismatch.notes.push_back(worst_difference(each));
    if (each.differing > 0)
      mismatch.notes.push_back(fmt::format("{} of {} elements differ", each.differing, each.elements));
  }
  if (!mismatches.empty()) throw Error(mismatches).note("so `{}` was not written", files.path().string());
  return fmt::format("verified on {}; the largest error is {:.2g}", counted(options.cases.size(), "case"), largest);
}

}  // namespace

std::vector<Diagnostic> current_diagnostics() try { throw; } catch (const Error& error) {
  return error.diagnostics;
} catch (const std::filesystem::filesystem_error& error) {
  return Error("cannot use `{}`: {}", error.path1().string(), error.code().message()).diagnostics;
} catch (const std::bad_alloc&) {
  return Error("out of memory").diagnostics;
} catch (const std::exception& error) {
  return Error("internal error: {}", error.what()).note("this is a fault in torchport").diagnostics;
}

Summary convert(const ConvertOptions& options) {
  check_usage(options);
  return convert(read_model(options.model), options);
}

Summary convert(const Model& model, const ConvertOptions& options) try {
  const Target& target = choose_target(options);
  std::vector<std::filesystem::path> inputs = word_list_files(options);
  inputs.insert(inputs.end(), options.cases.begin(), options.cases.end());
  inputs.push_back(options.model);
  OutputFiles files(options.output.empty() ? options.model.stem() += target.extension : options.output, inputs);
  Summary summary = (target.write_weights != nullptr ? write_weights : write_graph)(model, target, options, files);
  if (!options.cases.empty()) summary.remarks.push_back(verify_unpublished(files, options));
  summary.files = files.commit();
  return summary;
} catch (const std::filesystem::filesystem_error&) {
  throw Error(current_diagnostics());
}

std::string dump(const ConvertOptions& options, Stage stage) {
  check_usage(options);
  const Model model = read_model(options.model);
  return stage == Stage::kAten ? to_text(model) : ir::to_text(lower_and_optimize(model, options).graph);
}

std::string to_text(const Summary& summary) {
  const Summary::File& output = summary.files.front();
  std::vector<std::vector<std::string>> rows;
  for (const auto& [path, size] : std::span(summary.files).subspan(1))
    rows.push_back({"with", fmt::format("{} ({})", path.string(), byte_size(size))});
  for (const auto& [name, type] : summary.inputs) rows.push_back({"input", name, type});
  for (const auto& [name, type] : summary.outputs) rows.push_back({"output", name, type});
  for (const std::string& guard : summary.guards) rows.push_back({"guard", guard});
  for (const std::string& remark : summary.remarks) rows.push_back({"note", remark});
  return fmt::format("wrote {} ({}, {})\n{}", printable(output.path.string()), summary.contents, byte_size(output.size),
                     table(rows));
}

}  // namespace torchport
