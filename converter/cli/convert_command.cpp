// `torchport convert`, which is also the program `convert`.
#include "converter/cli/command.h"
#include "converter/spelling.h"
#include "converter/targets.h"

namespace torchport::cli {
namespace {

ConvertOptions convert_options(const Arguments& arguments) {
  return {.model = arguments.operands.front(),
          .output = arguments.text("output"),
          .target = arguments.text("to"),
          .inputs = arguments.texts("input"),
          .settings = arguments.texts("set"),
          .method = arguments.text("method"),
          .output_names = arguments.texts("output-names"),
          .also_outputs = arguments.texts("also-output"),
          .opset = arguments.integer("opset"),
          .fp16 = arguments.has("fp16")};
}

Stage stage_named(const std::string& name) {
  if (name != "aten" && name != "ir") throw UsageError(Error("`--dump` takes `aten` or `ir`, not `{}`", name));
  return name == "aten" ? Stage::kAten : Stage::kIr;
}

ExitStatus run(const Arguments& arguments) {
  const ConvertOptions options = convert_options(arguments);
  if (arguments.has("dump")) print(dump(options, stage_named(keyword(arguments.text("dump")))));
  if (!arguments.has("dump") || arguments.has("output")) print(to_text(convert(options)));
  return kDone;
}

}  // namespace

Command convert_command() {
  const auto listed = [](std::string_view Target::* column) { return join(all_targets(), ", ", std::mem_fn(column)); };
  return {
      .name = "convert",
      .operands = "MODEL",
      .purpose = "Converts a saved PyTorch model, or says all that stands in the way",
      .options =
          {
              {.name = "output",
               .value = "FILE",
               .help = "where to write, by default the model's name with .onnx; the extension picks the target: " +
                       listed(&Target::extension),
               .letter = 'o'},
              {"to", "TARGET", "the target, whatever the extension: " + listed(&Target::name)},
              {.name = "input",
               .value = "[NAME=]DTYPE[SIZE,...]",
               .help = "an input's type, by name or in order; a size is a number or a name, and equal names are equal "
                       "sizes",
               .repeats = true},
              {.name = "set", .value = "NAME=VALUE", .help = "fix an argument that is not a tensor", .repeats = true},
              {"method", "NAME", "another method than forward, or one program of several"},
              {"output-names", "A,B", "name the outputs"},
              {.name = "also-output",
               .value = "NAME",
               .help = "also give a submodule's result, or the final value of an input that the model writes to",
               .repeats = true},
              {"opset", "N", "the ONNX opset, 13 to 23; by default 17, or the lowest above it that the model needs"},
              {"fp16", "", "store and compute in float16 where that is safe; inputs and outputs keep their types"},
              {"dump", "aten|ir", "print that stage as text, and write a file only if -o asks for one"},
          },
      .examples =
          {
              {"Most files need no options", "model.pt -o model.onnx"},
              {"Say which sizes vary", "bert.pt --input 'ids=int64[batch,seq]' --input 'mask=int64[batch,seq]'"},
              {"Fix an argument, and name the result", "vad.pt --set sr=16000 --output-names speech"},
              {"Take the weights out of any checkpoint", "checkpoint.pth -o weights.safetensors"},
          },
      .run = run};
}

}  // namespace torchport::cli
