#include "converter/convert.h"

#include "converter/metadata.h"
#include "converter/spelling.h"
#include "converter/steps.h"
#include "converter/targets.h"
#include "converter/word_lists.h"
#include "converter/wording.h"
#include "graph/aten_text.h"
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

Summary write_graph(Lowered lowered, const Target& target, const ConvertOptions& options, OutputFiles& files) {
  ir::Graph& graph = lowered.graph;
  Summary summary{.contents = target.write_graph(graph, options, files)};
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
  Summary summary;
  if (target.write_weights != nullptr) {
    target.write_weights(model, files.main());
    summary.contents = counted(named_tensors(model).size(), "tensor");
  } else {
    Lowered lowered = lower_and_optimize(model, options);
    add_metadata(model, lowered.graph);
    summary = write_graph(std::move(lowered), target, options, files);
  }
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
