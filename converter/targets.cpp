#include "converter/targets.h"

#include <array>

#include "converter/spelling.h"
#include "converter/word_lists.h"
#include "converter/wording.h"
#include "writers/caffe2/caffe2_writer.h"
#include "writers/onnx/onnx_writer.h"
#include "writers/stablehlo/stablehlo_writer.h"
#include "writers/weights/weights.h"

namespace torchport {
namespace {

constexpr std::string_view kInitNetEnding = "_init.pb";

std::string write_onnx(ir::Graph& graph, const ConvertOptions& options, OutputFiles& files) {
  const OnnxModel model = prepare_onnx(graph, {.opset = options.opset});
  const std::filesystem::path data = files.beside(".onnx.data");
  if (model.needs_external_data()) {
    model.write(files.main(), files.add(data), data.filename().string());
  } else {
    model.write(files.main());
    files.omit(data);
  }
  return fmt::format("ONNX opset {}, {}", model.opset, counted(model.node_count, "node"));
}

std::string write_nets(ir::Graph& graph, const ConvertOptions& /*options*/, OutputFiles& files) {
  const Caffe2Model model = prepare_caffe2(graph);
  model.write_init_net(files.add(files.beside(kInitNetEnding)));
  files.main()(as_bytes(model.predict_net));
  return fmt::format("Caffe2 net, {}", counted(model.operator_count, "operator"));
}

std::string write_predictor(ir::Graph& graph, const ConvertOptions& /*options*/, OutputFiles& files) {
  const Caffe2Model model = prepare_caffe2(graph);
  model.write_predictor(files.main());
  return fmt::format("Caffe2 predictor file, {}", counted(model.operator_count, "operator"));
}

std::string write_mlir(ir::Graph& graph, const ConvertOptions& /*options*/, OutputFiles& files) {
  return fmt::format("StableHLO, {}", counted(write_stablehlo(graph, files.main()), "operator"));
}

constexpr auto kTargets = std::to_array<Target>({
    {.name = "onnx", .extension = ".onnx", .write_graph = write_onnx},
    {.name = "caffe2", .extension = ".pb", .write_graph = write_nets, .companion = kInitNetEnding},
    {.name = "predictor", .extension = ".c2", .write_graph = write_predictor},
    {.name = "stablehlo", .extension = ".mlir", .write_graph = write_mlir, .growth = 2},
    {.name = "npz", .extension = ".npz", .write_weights = write_npz},
    {.name = "safetensors", .extension = ".safetensors", .write_weights = write_safetensors},
});

const Target& find_target(const ConvertOptions& options) {
  if (options.target.empty() && options.output.empty()) return kTargets.front();
  const std::string name = keyword(options.target);
  const std::string extension = name.empty() ? keyword(options.output.extension().string()) : "." + name;
  for (const Target& target : kTargets)
    if (name == target.name || name == target.extension || extension == target.extension) return target;
  const std::string names = join(kTargets, ", ", std::mem_fn(&Target::name));
  if (!name.empty()) throw UsageError(Error("there is no target `{}`", name).help("`--to` takes one of {}", names));
  throw UsageError(Error("the name `{}` does not say what to write", options.output.string())
                       .help("end it in one of {}", join(kTargets, ", ", std::mem_fn(&Target::extension)))
                       .help("or give `--to` one of {}", names));
}

}  // namespace

std::span<const Target> all_targets() { return kTargets; }

void rehearse(const Target& target, const Model& model, ir::Graph graph) try {
  OutputFiles files = OutputFiles::rehearsal();
  if (target.write_weights != nullptr) target.write_weights(model, files.main());
  else target.write_graph(graph, {}, files);
} catch (const OutputFiles::FirstByte&) {
  return;
}

const Target& choose_target(const ConvertOptions& options) {
  const Target& target = find_target(options);
  if (options.opset && target.write_graph != write_onnx) throw UsageError(Error("`--opset` is only for ONNX"));
  if (options.fp16 && target.write_graph == nullptr) throw UsageError(Error("`--fp16` is only for a graph"));
  if (!options.cases.empty() && target.write_graph != write_onnx)
    throw UsageError(Error("`--verify` is only for ONNX"));
  if (options.cases.empty() && (options.tolerance.rtol || options.tolerance.atol))
    throw UsageError(Error("`--rtol` and `--atol` are only for `--verify`"));
  if (options.opset && (*options.opset < kLowestOpset || *options.opset > kHighestOpset))
    throw UsageError(Error("the opset must be from {} to {}", kLowestOpset, kHighestOpset));
  const bool shapes_graph = !options.inputs.empty() || !options.settings.empty() || !options.method.empty() ||
                            !options.output_names.empty() || !options.also_outputs.empty();
  if (!word_list_files(options).empty() && (target.write_graph == nullptr || target.write_graph == write_mlir))
    throw UsageError(Error("`--vocab` and `--labels` are only for ONNX and Caffe2"));
  if (shapes_graph && target.write_graph == nullptr)
    throw UsageError(Error("a `{}` file holds only weights, so it has no inputs or outputs", target.extension));
  return target;
}

void check_usage(const ConvertOptions& options) {
  choose_target(options);
  lowering_options(options);
}

}  // namespace torchport
