// `torchport convert`, which is also the program `convert`.
#include "converter/cli/command.h"
#include "converter/cli/progress_bar.h"
#include "converter/json.h"
#include "converter/spelling.h"
#include "converter/targets.h"
#include "readers/text.h"

namespace torchport::cli {
namespace {

std::vector<Option> all_options() {
  const std::string extensions = join(all_targets(), ", ", std::mem_fn(&Target::extension));
  return {
      {"output", "FILE", "by default STEM.onnx; the extension picks the target: " + extensions, kOnce, 'o'},
      {"to", "TARGET", "the target, whatever the extension: " + join(all_targets(), ", ", std::mem_fn(&Target::name))},
      {"input", "[NAME=]DTYPE[SIZE,...]", "an input's type; a size is a number, or a name if it varies", kRepeated},
      {"set", "NAME=VALUE", "fix an argument that is not a tensor", kRepeated},
      {"method", "NAME", "another method than forward, or one program of several"},
      {"output-names", "A,B", "name the outputs", kRepeated},
      {"also-output", "NAME", "also give a submodule's result, or an input that the model writes to", kRepeated},
      {"vocab", "INPUT=FILE", "make an input take words, one a line in the file; the first is the unknown word",
       kRepeated},
      {"labels", "OUTPUT=FILE", "add OUTPUT.label, the name of the best class, one a line in the file", kRepeated},
      {"opset", "N", "the ONNX opset, 13 to 23; by default 17, or the lowest above it that the model needs"},
      {"fp16", "", "store and compute in float16 where that is safe; inputs and outputs keep their types"},
      {"verify", "CASE.npz", "keep the output only if it gives these recorded results", kRepeated},
      {"rtol", "R", "the relative tolerance of --verify"},
      {"atol", "A", "the absolute tolerance of --verify"},
      {"out-dir", "DIR", "convert many models, or folders of them, skipping what is up to date"},
      {"jobs", "N", "how many at once; by default one for each processor", kOnce, 'j'},
      {"report", "FILE", "write a line of JSON for each model"},
      {"shard", "K/N", "do only part K of N, counting from 1"},
      {"json", "", "print results and diagnostics as JSON"},
      {"keep-op", "NS::NAME", "write an operator of your own as a node, for a plug-in of the runtime", kRepeated},
      {"dump", "aten|ir", "print that stage as text, and write a file only if -o asks for one"},
  };
}

ConvertOptions convert_options(const Arguments& arguments) {
  const std::vector<std::string> cases = arguments.texts("verify");
  return {.output = arguments.text("output"),
          .target = arguments.text("to"),
          .inputs = arguments.texts("input"),
          .settings = arguments.texts("set"),
          .method = arguments.text("method"),
          .output_names = arguments.texts("output-names"),
          .also_outputs = arguments.texts("also-output"),
          .vocabularies = arguments.texts("vocab"),
          .labels = arguments.texts("labels"),
          .opset = arguments.integer("opset"),
          .fp16 = arguments.has("fp16"),
          .kept_operators = arguments.texts("keep-op"),
          .cases = {cases.begin(), cases.end()},
          .tolerance = tolerance(arguments)};
}

Stage stage_named(const std::string& name) {
  if (name != "aten" && name != "ir") throw UsageError(Error("`--dump` takes `aten` or `ir`, not `{}`", name));
  return name == "aten" ? Stage::kAten : Stage::kIr;
}

Summary convert_with_bar(ConvertOptions options) {
  constexpr uintmax_t kFewestBytesToWaitFor = 100'000'000;
  ProgressBar bar;
  if (std::error_code absent; std::filesystem::file_size(options.model, absent) >= kFewestBytesToWaitFor)
    options.progress = [&](double share) { bar.show(share, fmt::format("{:.0f}%", 100 * share)); };
  return convert(options);
}

ExitStatus run_one(const Arguments& arguments) {
  for (const char* option : {"jobs", "report", "shard"})
    if (arguments.has(option)) throw UsageError(Error("`--{}` needs `--out-dir`", option));
  if (arguments.operands.size() > 1)
    throw UsageError(
        Error("`{}` is a second model", arguments.operands[1])
            .help("name an output with `-o`, give each case its own `--verify`, or convert many with `--out-dir`"));
  ConvertOptions options = convert_options(arguments);
  options.model = arguments.operands.front();
  if (std::filesystem::is_directory(options.model))
    throw Error("`{}` is a folder", options.model.string()).help("name a model in it, or convert all with `--out-dir`");
  if (arguments.has("dump")) print(dump(options, stage_named(keyword(arguments.text("dump")))));
  if (arguments.has("dump") && !arguments.has("output")) return kDone;
  const Summary summary = convert_with_bar(options);
  print(arguments.has("json") ? json_line(summary) : to_text(summary));
  return kDone;
}

BatchOptions::Shard parse_shard(std::string_view text) {
  const size_t slash = text.find('/');
  const std::optional<int> number = number_from<int>(trimmed(text.substr(0, slash)));
  const std::optional<int> count = number_from<int>(trimmed(text.substr(slash + 1)));
  if (slash == std::string_view::npos || !number || !count)
    throw UsageError(Error("`--shard` takes a part and the number of parts, as `2/8`, not `{}`", text));
  return {*number, *count};
}

// Failures scroll by on standard error. On a terminal, a bar stays below them.
void show_progress(ProgressBar& bar, const ModelOutcome& outcome, const Totals& totals) {
  if (outcome.status == ModelOutcome::Status::kFailed) {
    bar.erase();
    std::fputs(fmt::format("{}:\n", printable(outcome.model.string())).c_str(), stderr);
    complain(outcome.diagnostics);
    std::fputs("\n", stderr);
  }
  bar.show(static_cast<double>(totals.finished()) / static_cast<double>(totals.planned),
           fmt::format("{}/{}", totals.finished(), totals.planned));
}

ExitStatus run_many(const Arguments& arguments) {
  if (arguments.has("dump")) throw UsageError(Error("`--dump` is for one model, and `--out-dir` is for many"));
  const BatchOptions options{.models = {arguments.operands.begin(), arguments.operands.end()},
                             .out_dir = arguments.text("out-dir"),
                             .each = convert_options(arguments),
                             .jobs = arguments.integer("jobs"),
                             .report = arguments.text("report"),
                             .shard = parse_shard(arguments.has("shard") ? arguments.text("shard") : "1/1")};
  ProgressBar bar;
  const Totals totals = convert_many(options, [&](const ModelOutcome& outcome, const Totals& so_far) {
    if (arguments.has("json")) print(json_line(outcome));
    else show_progress(bar, outcome, so_far);
  });
  bar.erase();
  if (!arguments.has("json")) print(to_text(totals));
  return totals.count(ModelOutcome::Status::kFailed) == 0 ? kDone : kFailed;
}

ExitStatus run_convert(const Arguments& arguments) {
  return arguments.has("out-dir") ? run_many(arguments) : run_one(arguments);
}

}  // namespace

Command convert_command() {
  return {
      .name = "convert",
      .operands = "MODEL...",
      .purpose = "Converts saved PyTorch models, or says all that stands in the way",
      .options = all_options(),
      .examples = {{"Most files need no options", "model.pt -o model.onnx"},
                   {"Say which sizes vary", "bert.pt --input 'ids=int64[batch,seq]' --input 'mask=int64[batch,seq]'"},
                   {"Fix an argument, and name the result", "vad.pt --set sr=16000 --output-names speech"},
                   {"Prove the output faithful", "model.pt --verify case.npz"},
                   {"Convert a store of models", "models/ --out-dir out/ --report report.jsonl"},
                   {"Take the weights out of any checkpoint", "checkpoint.pth -o weights.safetensors"}},
      .run = run_convert};
}

}  // namespace torchport::cli
