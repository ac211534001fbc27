// The program: picks a command, runs it, and turns whatever goes wrong into a message and an exit status.
#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "converter/cli/command.h"
#include "converter/json.h"
#include "converter/spelling.h"
#include "converter/version.h"
#include "converter/wording.h"

namespace torchport::cli {
namespace {

ExitStatus show(std::string_view text) {
  print(text);
  return kDone;
}

ExitStatus show_version() { return show(fmt::format("torchport {}\n", version())); }

std::string overview(std::span<const Command> commands) {
  std::vector<std::vector<std::string>> rows;
  for (const Command& command : commands) rows.push_back({command.name + " " + command.operands, command.purpose});
  return fmt::format(
      "Usage: torchport COMMAND [options]\n\nConverts saved PyTorch models, with no PyTorch or Python.\n\n"
      "Commands:\n{}\nExample:\n  torchport convert model.pt -o model.onnx\n\n"
      "`torchport COMMAND --help` shows a command's options, and `torchport --version` the version.\n"
      "The exit status is 0 when done, 1 when refused or failed, and 2 for bad usage.\n",
      table(rows));
}

ExitStatus dispatch(const std::vector<std::string>& words) {
  const std::vector<Command> commands = all_commands();
  const std::string name = words.empty() ? "" : keyword(words.front());
  if (name == "--help" || name == "-h" || name == "help") return show(overview(commands));
  if (name == "--version") return show_version();
  const auto command = std::ranges::find(commands, name, &Command::name);
  if (command == commands.end())
    throw UsageError((name.empty() ? Error("no command is given") : Error("there is no command `{}`", words.front()))
                         .help("the commands are {}", join(commands, ", ", std::mem_fn(&Command::name)))
                         .help("to convert a model, run `torchport convert model.pt -o model.onnx`"));
  const Arguments arguments = parse_arguments(*command, {words.begin() + 1, words.end()});
  if (arguments.has("help")) return show(help_text(*command));
  if (arguments.has("version")) return show_version();
  return command->run(arguments);
}

// A script that asked for JSON gets the diagnostics as JSON too.
ExitStatus fail(ExitStatus status, const std::vector<std::string>& words) {
  const std::vector<Diagnostic> diagnostics = current_diagnostics();
  complain(diagnostics);
  if (std::ranges::count(words, "--json") > 0) std::fputs(json_line(diagnostics).c_str(), stdout);
  return status;
}

}  // namespace
}  // namespace torchport::cli

int main(int count, char** given) {
  using namespace torchport;
  std::signal(SIGXFSZ, SIG_IGN);       // A limit on the size of files is then an error like a full disk.
  setenv("TZ", ":/etc/localtime", 0);  // Or the C library checks that file again for the date of each zip entry.
  std::vector<std::string> words(given + 1, given + count);
  if (std::filesystem::path(given[0]).filename() == "convert") words.insert(words.begin(), "convert");
  try {
    return cli::dispatch(words);
  } catch (const UsageError&) {
    return cli::fail(cli::kBadUsage, words);
  } catch (...) {
    return cli::fail(cli::kFailed, words);
  }
}
