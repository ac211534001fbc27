// `torchport ops`.
#include "converter/cli/command.h"
#include "converter/operators.h"
#include "graph/format.h"

namespace torchport::cli {
namespace {

ExitStatus run_ops(const Arguments& /*arguments*/) {
  print(join(operator_names(), "\n") + "\n");
  return kDone;
}

}  // namespace

Command ops_command() {
  return {.name = "ops",
          .purpose = "Lists the operators that convert",
          .examples = {{"Look for one", "| grep grid_sampler"}},
          .run = run_ops};
}

}  // namespace torchport::cli
