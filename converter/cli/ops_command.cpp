// `torchport ops`.
#include "converter/cli/command.h"
#include "converter/operators.h"
#include "graph/format.h"

namespace torchport::cli {
namespace {

ExitStatus run_ops(const Arguments& /*arguments*/) {
  std::string lines;
  for (const std::string& name : operator_names())
    lines += fmt::format("{:48} {}\n", name, tested_targets(name).empty() ? "-" : tested_targets(name));
  print(lines);
  return kDone;
}

}  // namespace

Command ops_command() {
  return {.name = "ops",
          .purpose = "Lists the operators that convert, and the targets on which each was tried",
          .examples = {{"Look for one", "| grep grid_sampler"}},
          .run = run_ops};
}

}  // namespace torchport::cli
