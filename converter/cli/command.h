// A command of the program, as data: parsing, `--help`, the manual and shell completion are all made from it.
#pragma once

#include <map>
#include <span>

#include "converter/convert.h"

namespace torchport::cli {

enum ExitStatus : uint8_t { kDone, kFailed, kBadUsage };

enum Repetition : uint8_t { kOnce, kRepeated };

struct Option {
  std::string name;
  std::string value;  // What the help calls it. Empty for a switch.
  std::string help;
  Repetition repetition = kOnce;
  char letter = '\0';
};

/// What the user gave to a command. Each refusal is a `UsageError`.
struct Arguments {
  std::vector<std::string> operands;
  std::map<std::string, std::vector<std::string>, std::less<>> options;

  bool has(std::string_view name) const { return options.contains(name); }
  std::vector<std::string> texts(std::string_view name) const;
  /// Empty if the option was not given.
  std::string text(std::string_view name) const;
  std::optional<int> integer(std::string_view name) const;
  /// A number that is not negative.
  std::optional<double> amount(std::string_view name) const;
};

struct Command {
  std::string name;
  std::string operands;  // As `MODEL...`. Their number is checked against this.
  std::string purpose;
  std::vector<Option> options;
  std::vector<std::pair<std::string, std::string>> examples;  // What each does, and its arguments.
  ExitStatus (*run)(const Arguments&);
};

Command convert_command();
Command inspect_command();
Command verify_command();
Command ops_command();
Command generate_command();
std::vector<Command> all_commands();

/// The values of `--rtol` and `--atol`.
Tolerance tolerance(const Arguments& arguments);

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words);
std::string usage(const Command& command);
std::string help_text(const Command& command);

/// Writes a result to standard output.
void print(std::string_view text);
/// Writes diagnostics to standard error, in colour if that is a terminal.
void complain(const std::vector<Diagnostic>& diagnostics);

}  // namespace torchport::cli
