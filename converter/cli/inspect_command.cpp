// `torchport inspect`.
#include <algorithm>

#include "converter/cli/command.h"
#include "converter/inspect/inspect.h"
#include "converter/json.h"
#include "converter/output_files.h"
#include "converter/wording.h"

namespace torchport::cli {
namespace {

ExitStatus run_inspect(const Arguments& arguments) {
  const ConvertOptions options{.model = arguments.operands.front(),
                               .inputs = arguments.texts("input"),
                               .settings = arguments.texts("set"),
                               .method = arguments.text("method")};
  std::optional<OutputFiles> page;
  if (arguments.has("output")) {
    if (arguments.text("output").empty()) throw UsageError(Error("`-o` needs the name of a file"));
    page.emplace(arguments.text("output"), std::vector{options.model});
  }
  const Inspection inspection = inspect(options, page || arguments.has("json") ? Detail::kFull : Detail::kBrief);
  std::string text = arguments.has("json") ? json_line(inspection) : to_text(inspection);
  if (page) {
    page->main()(as_bytes(to_page(inspection)));
    const auto [path, size] = page->commit().front();
    if (!arguments.has("json")) text += fmt::format("\nwrote {} ({})\n", printable(path.string()), byte_size(size));
  }
  print(text);
  return inspection.faults.empty() ? kDone : kFailed;
}

}  // namespace

Command inspect_command() {
  std::vector<Option> options = {
      {.name = "output", .value = "FILE", .help = "write a report, as one HTML file that works offline", .letter = 'o'},
      {"json", "", "print all that the report shows, as JSON"},
  };
  std::ranges::copy_if(convert_command().options, std::back_inserter(options), [](const Option& option) {
    return option.name == "input" || option.name == "set" || option.name == "method";
  });
  return {.name = "inspect",
          .operands = "MODEL",
          .purpose = "Says what a model file is and holds, and whether it converts",
          .options = options,
          .examples = {{"See the signature, the weights and a verdict for each target", "model.pt"},
                       {"Browse the graph, the tensors and the code", "model.pt -o report.html"}},
          .run = run_inspect};
}

}  // namespace torchport::cli
