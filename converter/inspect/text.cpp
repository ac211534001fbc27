// An inspection in the terminal. Long lists are cut short, but never the list of what loading the file would run.
#include <algorithm>
#include <span>

#include "converter/inspect/inspect.h"
#include "converter/wording.h"
#include "graph/format.h"

namespace torchport {
namespace {

using Rows = std::vector<std::vector<std::string>>;

constexpr size_t kMostRows = 8;
constexpr size_t kMostOperators = 5;
constexpr size_t kMostBlockers = 3;
constexpr size_t kLongestList = 90;

std::string grouped(uint64_t number) {
  return number < 1000 ? std::to_string(number) : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

template <class Items, class Cells>
void add_rows(Rows& rows, const std::string& heading, const Items& items, Cells cells) {
  for (size_t i = 0; i < std::min(items.size(), kMostRows); ++i) {
    rows.push_back(cells(items[i]));
    rows.back().insert(rows.back().begin(), i == 0 ? heading : "");
  }
  if (items.size() > kMostRows) rows.push_back({"", fmt::format("and {} more", items.size() - kMostRows)});
}

void add_signature(Rows& rows, const Inspection& inspection) {
  const auto line = [](const std::string& text) { return std::vector{text}; };
  const auto port = [](const Summary::Port& each) { return std::vector{each.name, each.type}; };
  add_rows(rows, "methods", inspection.methods, line);
  add_rows(rows, "inputs", inspection.inputs, port);
  add_rows(rows, "outputs", inspection.outputs, port);
  add_rows(rows, "state", inspection.state, port);
  add_rows(rows, "guards", inspection.guards, line);
}

void add_contents(Rows& rows, const Inspection& inspection) {
  if (inspection.parameter_count > 0) rows.push_back({"parameters", grouped(inspection.parameter_count)});
  add_rows(rows, "weights", inspection.dtypes, [](const Inspection::Total& dtype) {
    return std::vector{fmt::format("{} {} values, {}", grouped(dtype.count), dtype.name, byte_size(dtype.bytes))};
  });
  const std::span all = inspection.operators;
  const auto times = [](const Inspection::Total& op) { return fmt::format("{} {}", op.count, op.name); };
  if (!all.empty())
    rows.push_back({"operators", join(all.first(std::min(all.size(), kMostOperators)), ", ", times) +
                                     (all.size() > kMostOperators ? ", ..." : "")});
  if (!inspection.methods.empty()) return;
  add_rows(rows, "tensors", inspection.tensors, [](const Inspection::Tensor& tensor) {
    return std::vector{tensor.name, fmt::format("{}[{}]", tensor.dtype, join(tensor.shape, ","))};
  });
}

void add_globals(Rows& rows, const std::vector<Inspection::Global>& globals) {
  const size_t first = rows.size();
  for (const auto& [name, is_known] : globals) {
    if (!is_known) continue;
    if (rows.size() > first && rows.back()[1].size() + name.size() < kLongestList) rows.back()[1] += ", " + name;
    else rows.push_back({rows.size() == first ? "pickles" : "", name});
  }
  for (const auto& [name, is_known] : globals)
    if (!is_known) rows.push_back({"UNKNOWN", name + ", which `torch.load` would import and may run"});
}

// Targets are mostly blocked by the same things, which are shown once.
std::string verdicts_text(const std::vector<Inspection::Verdict>& verdicts) {
  Rows rows;
  std::vector<std::string> shown;
  bool has_more = false;
  for (const auto& [target, command, blockers] : verdicts) {
    if (blockers.empty()) rows.push_back({target, "converts", command});
    else rows.push_back({target, "blocked", blockers[0].message});
    if (blockers.size() > 1) rows.back().back() += fmt::format(" (and {} more)", blockers.size() - 1);
    for (const Diagnostic& blocker : blockers) {
      if (std::ranges::count(shown, render(blocker)) > 0) continue;
      if (shown.size() < kMostBlockers) shown.push_back(render(blocker));
      else has_more = true;
    }
  }
  return table(rows) + (shown.empty() ? "" : "\n") + join(shown, "\n") +
         (has_more ? "\n`-o report.html` and `--json` show the other blockers\n" : "");
}

}  // namespace

std::string to_text(const Inspection& inspection) {
  Rows rows;
  add_rows(rows, "DAMAGED", inspection.faults, [](const Diagnostic& fault) { return std::vector{fault.message}; });
  add_signature(rows, inspection);
  add_contents(rows, inspection);
  add_globals(rows, inspection.globals);
  const std::string version = inspection.version.empty() ? "" : ", " + inspection.version;
  const std::string title =
      fmt::format("{}: {}{}, {}", inspection.file, inspection.format, version, byte_size(inspection.sizes.file));
  return fmt::format("{}\n{}\n{}", printable(title), table(rows), verdicts_text(inspection.verdicts));
}

}  // namespace torchport
