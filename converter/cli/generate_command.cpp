// `torchport generate`: the manual page and shell completion, made from the commands themselves.
#include "converter/cli/command.h"
#include "converter/spelling.h"
#include "converter/version.h"

namespace torchport::cli {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";  // Keeps a line that starts with a dot from being a request.
  for (const char letter : text) {
    if (letter == '-' || letter == '\\') escaped += '\\';
    escaped += letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return escaped;
}

std::string manual_section(const Command& command) {
  std::string text = fmt::format(".SS {}\n{}.\n", roff(usage(command)), roff(command.purpose));
  for (const Option& option : command.options) {
    const std::string letter = option.letter == '\0' ? "" : fmt::format("-{}, ", option.letter);
    text += fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(letter + "--" + option.name), roff(option.value),
                        roff(option.help));
  }
  for (const auto& [purpose, arguments] : command.examples)
    text +=
        fmt::format(".PP\n{}:\n.RS\n.EX\ntorchport {} {}\n.EE\n.RE\n", roff(purpose), command.name, roff(arguments));
  return text;
}

std::string manual() {
  return fmt::format(R"(.TH TORCHPORT 1 "" "torchport {}"
.SH NAME
torchport \- convert saved PyTorch models, with no PyTorch or Python
.SH SYNOPSIS
\fBtorchport\fR \fICOMMAND\fR [\fIoptions\fR]
.SH COMMANDS
{}.SH ENVIRONMENT
.TP
.B TORCHPORT_ONNXRUNTIME
The path of libonnxruntime.so, for verifying.
.TP
.B NO_COLOR
If set, diagnostics have no colour.
.SH EXIT STATUS
0 when done, 1 when refused or failed, and 2 for bad usage.
)",
                     version(), join(all_commands(), "", manual_section));
}

std::string completion() {
  const auto options_of = [](const Command& command) {
    const std::string options =
        join(command.options, "", [](const Option& option) { return "--" + option.name + " "; });
    return fmt::format("    {}) words='{}--help' ;;\n", command.name, options);
  };
  return fmt::format(
      R"(# Completes torchport's commands and options in Bash, and leaves the names of files to the shell.
_torchport() {{
  local words
  case ${{COMP_WORDS[1]}} in
{}  esac
  [[ $2 == -* ]] || words=
  ((COMP_CWORD > 1)) || words='{} --help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _torchport torchport
)",
      join(all_commands(), "", options_of), join(all_commands(), " ", std::mem_fn(&Command::name)));
}

ExitStatus run_generate(const Arguments& arguments) {
  const std::string kind = keyword(arguments.operands.front());
  if (kind != "man" && kind != "bash") throw UsageError(Error("`generate` takes `man` or `bash`, not `{}`", kind));
  print(kind == "man" ? manual() : completion());
  return kDone;
}

}  // namespace

Command generate_command() {
  return {.name = "generate",
          .operands = "man|bash",
          .purpose = "Prints the manual page, or the script for completion in Bash",
          .examples = {{"Read the manual", "man | man -l -"}, {"Complete commands and options", "bash >> ~/.bashrc"}},
          .run = run_generate};
}

}  // namespace torchport::cli
