#include "converter/cli/command.h"

#include <unistd.h>

#include <algorithm>
#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <sstream>

#include "converter/spelling.h"
#include "readers/text.h"

namespace torchport::cli {
namespace {

namespace po = boost::program_options;

constexpr unsigned kHelpWidth = 100;

po::options_description described(const Command& command) {
  po::options_description all("Options", kHelpWidth);
  for (const Option& option : command.options) {
    const std::string names = option.letter == '\0' ? option.name : option.name + ',' + option.letter;
    if (option.value.empty()) all.add_options()(names.c_str(), option.help.c_str());
    else all.add_options()(names.c_str(), po::value<std::string>()->value_name(option.value), option.help.c_str());
  }
  all.add_options()("help,h", "show this help")("version", "show the version");
  return all;
}

void check_operands(const Command& command, const Arguments& arguments) {
  const size_t named = command.operands.empty() ? 0 : std::ranges::count(command.operands, ' ') + 1;
  require(arguments.operands.size() >= named, "`{}` needs {}", command.name, command.operands);
  if (arguments.operands.size() > named && !command.operands.ends_with("..."))
    refuse("unexpected argument `{}`", arguments.operands[named]);
}

Arguments parse(const Command& command, const std::vector<std::string>& words) try {
  // An abbreviation would change its meaning as options are added.
  constexpr int kStyle = po::command_line_style::unix_style & ~po::command_line_style::allow_guessing;
  const po::options_description known = described(command);
  Arguments arguments;
  for (const po::option& given : po::command_line_parser(words).options(known).style(kStyle).run().options) {
    std::vector<std::string>& values =
        given.string_key.empty() ? arguments.operands : arguments.options[given.string_key];
    values.insert(values.end(), given.value.begin(), given.value.end());
  }
  for (const Option& option : command.options) {
    const std::vector<std::string> values = arguments.texts(option.name);
    require(option.repetition == kRepeated || values.size() <= 1, "`--{}` is given more than once", option.name);
    for (const std::string& value : values) require(!trimmed(value).empty(), "`--{}` is empty", option.name);
  }
  if (!arguments.has("help") && !arguments.has("version")) check_operands(command, arguments);
  return arguments;
} catch (const po::error& error) {
  refuse("{}", error.what());
}

}  // namespace

std::vector<std::string> Arguments::texts(std::string_view name) const {
  return has(name) ? options.find(name)->second : std::vector<std::string>();
}

std::string Arguments::text(std::string_view name) const { return has(name) ? texts(name).front() : ""; }

std::optional<int> Arguments::integer(std::string_view name) const {
  const std::optional<int> number = number_from<int>(trimmed(text(name)));
  if (has(name) && !number) throw UsageError(Error("`--{}` takes a whole number, not `{}`", name, text(name)));
  return number;
}

std::optional<double> Arguments::amount(std::string_view name) const {
  const std::optional<double> number = number_from<double>(trimmed(text(name)));
  if (has(name) && !(number >= 0 && std::isfinite(*number)))
    throw UsageError(Error("`--{}` takes a number such as 0.001 or 1e-3, not `{}`", name, text(name)));
  return number;
}

std::vector<Command> all_commands() {
  return {convert_command(), inspect_command(), verify_command(), ops_command(), generate_command()};
}

Arguments parse_arguments(const Command& command, const std::vector<std::string>& words) try {
  return parse(command, words);
} catch (Error& error) {
  throw UsageError(error.help("`torchport {} --help` shows the options, with examples", command.name));
}

std::string usage(const Command& command) {
  return trimmed(
      fmt::format("torchport {} {}{}", command.name, command.options.empty() ? "" : "[options] ", command.operands));
}

std::string help_text(const Command& command) {
  std::ostringstream text;
  text << "Usage: " << usage(command) << "\n\n" << command.purpose << ".\n\n" << described(command) << "\nExamples:\n";
  for (const auto& [purpose, arguments] : command.examples)
    text << fmt::format("  # {}\n  torchport {} {}\n", purpose, command.name, arguments);
  return text.str();
}

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
    refuse("cannot write to standard output: {}", std::strerror(errno));
}

void complain(const std::vector<Diagnostic>& diagnostics) {
  const bool colour = isatty(STDERR_FILENO) == 1 && std::getenv("NO_COLOR") == nullptr;
  std::fputs(join(diagnostics, "\n", [&](const Diagnostic& each) { return render(each, colour); }).c_str(), stderr);
}

}  // namespace torchport::cli
