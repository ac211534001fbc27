#include "converter/inspect/verdicts.h"

#include <algorithm>

#include "converter/steps.h"
#include "converter/targets.h"

namespace torchport {
namespace {

std::string shell_word(std::string_view word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || std::string_view("+,-./:=@_").find(letter) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return std::string(word);
  return "'" + join(word, "", [](char letter) { return letter == '\'' ? "'\\''" : std::string(1, letter); }) + "'";
}

std::string path_word(const std::filesystem::path& path) {
  return shell_word((path.string().starts_with('-') ? "./" : "") + path.string());
}

std::string command_for(const Target& target, const ConvertOptions& options) {
  std::filesystem::path output = options.model.stem();
  if (options.model.extension() == target.extension) output += "-converted";
  output += target.extension;
  std::string command = fmt::format("torchport convert {} -o {}", path_word(options.model), path_word(output));
  if (target.write_weights != nullptr) return command;
  if (!options.method.empty()) command += " --method " + shell_word(options.method);
  for (const std::string& input : options.inputs) command += " --input " + shell_word(input);
  for (const std::string& setting : options.settings) command += " --set " + shell_word(setting);
  return command;
}

}  // namespace

std::vector<Inspection::Verdict> judge_targets(const Model& model, const ir::Graph& graph,
                                               const std::vector<Diagnostic>& blockers,
                                               const std::vector<Diagnostic>& faults, const ConvertOptions& options) {
  std::vector<Inspection::Verdict> verdicts;
  for (const Target& target : all_targets()) {
    Inspection::Verdict verdict{.target = std::string(target.name), .blockers = faults};
    if (verdict.blockers.empty() && target.write_graph != nullptr) verdict.blockers = blockers;
    if (verdict.blockers.empty()) verdict.blockers = refusal_of([&] { rehearse(target, model, graph); });
    if (verdict.blockers.empty()) verdict.command = command_for(target, options);
    verdicts.push_back(std::move(verdict));
  }
  return verdicts;
}

}  // namespace torchport
