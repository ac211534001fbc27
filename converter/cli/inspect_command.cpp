// `torchport inspect`.
#include "converter/cli/command.h"
#include "converter/inspect/inspect.h"
#include "converter/json.h"

namespace torchport::cli {
namespace {

ExitStatus run(const Arguments& arguments) {
  const Inspection inspection = inspect(arguments.operands.front());
  print(arguments.has("json") ? json_line(inspection) : to_text(inspection));
  return kDone;
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .operands = "MODEL",
          .purpose = "Says what a model file is and holds",
          .options = {{"json", "", "print the result as JSON"}},
          .examples = {{"Show the format and the signature", "model.pt"}},
          .run = run};
}

}  // namespace torchport::cli
