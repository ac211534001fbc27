// `torchport inspect`.
#include "converter/cli/command.h"
#include "converter/inspect/inspect.h"

namespace torchport::cli {
namespace {

ExitStatus run(const Arguments& arguments) {
  print(to_text(inspect(arguments.operands.front())));
  return kDone;
}

}  // namespace

Command inspect_command() {
  return {.name = "inspect",
          .operands = "MODEL",
          .purpose = "Says what a model file is and holds",
          .examples = {{"Show the format and the signature", "model.pt"}},
          .run = run};
}

}  // namespace torchport::cli
