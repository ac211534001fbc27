// `torchport verify`.
#include "converter/cli/command.h"
#include "converter/json.h"

namespace torchport::cli {
namespace {

ExitStatus run_verify(const Arguments& arguments) {
  const std::vector<std::string>& files = arguments.operands;
  const Verification verification = verify(files.front(), {files.begin() + 1, files.end()}, tolerance(arguments));
  print(arguments.has("json") ? json_line(verification) : to_text(verification));
  return verification.passed() ? kDone : kFailed;
}

}  // namespace

Tolerance tolerance(const Arguments& arguments) { return {arguments.amount("rtol"), arguments.amount("atol")}; }

Command verify_command() {
  return {.name = "verify",
          .operands = "MODEL.onnx CASE.npz...",
          .purpose = "Runs a model in ONNX Runtime, and compares its results with recorded ones",
          .options = {{"rtol", "R", "a float may differ by R times its recorded size, plus A; 1e-3 for float32"},
                      {"atol", "A", "1e-4 for float32"},
                      {"json", "", "print the result as JSON"}},
          .examples = {{"Cases run in order, and state is carried from each to the next", "model.onnx 1.npz 2.npz"},
                       {"Allow more", "model.onnx case.npz --atol 1e-2"}},
          .run = run_verify};
}

}  // namespace torchport::cli
