#include "converter/convert.h"

#include "converter/metadata.h"
#include "converter/spelling.h"
#include "converter/targets.h"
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

void require_graph(const Model& model) {
  if (model.has_graph()) return;
  throw Error("this {} holds weights but no graph, so there is no computation to convert", model.format)
      .note("`torch.save` keeps a model's numbers, and leaves what it does with them in its Python class")
      .help("load the model in Python as you usually do, and save its graph with these two lines:")
      .help("    program = torch.export.export(model.eval(), (example_input,))")
      .help("    torch.export.save(program, \"model.pt2\")")
      .help("or take only the weights, with `-o weights.safetensors` or `-o weights.npz`");
}

Lowered lower_and_optimize(const Model& model, const LoweringOptions& options, bool fp16) {
  require_graph(model);
  Lowered lowered = lower_model(model, options);
  ir::optimize(lowered.graph);
  if (fp16) ir::narrow_to_float16(lowered.graph);
  // How the tests hold each composite's expansion to the same results as its native form.
  if (std::getenv("TORCHPORT_EXPAND_COMPOSITES") != nullptr) ir::expand_composites(lowered.graph);
  return lowered;
}

std::vector<Summary::Port> ports(const std::vector<std::string>& names, const Tensors& values) {
  std::vector<Summary::Port> all;
  for (size_t i = 0; i < names.size(); ++i) all.push_back({names[i], to_string(values[i].type())});
  return all;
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

Summary convert(const ConvertOptions& options) try {
  const Target& target = choose_target(options);
  const LoweringOptions lowering = lowering_options(options);
  const Model model = read_model(options.model);
  OutputFiles files(options.output.empty() ? options.model.stem() += target.extension : options.output,
                    {options.model});
  Summary summary;
  if (target.write_weights != nullptr) {
    target.write_weights(model, files.main());
    summary.contents = counted(named_tensors(model).size(), "tensor");
  } else {
    Lowered lowered = lower_and_optimize(model, lowering, options.fp16);
    add_metadata(model, lowered.graph);
    summary = write_graph(std::move(lowered), target, options, files);
  }
  summary.files = files.commit();
  return summary;
} catch (const std::filesystem::filesystem_error&) {
  throw Error(current_diagnostics());
}

std::string dump(const ConvertOptions& options, Stage stage) {
  const LoweringOptions lowering = lowering_options(options);
  const Model model = read_model(options.model);
  return stage == Stage::kAten ? to_text(model) : ir::to_text(lower_and_optimize(model, lowering, options.fp16).graph);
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
