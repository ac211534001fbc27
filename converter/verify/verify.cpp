#include "converter/verify/verify.h"

#include <algorithm>
#include <map>

#include "converter/verify/session.h"
#include "converter/wording.h"
#include "graph/error.h"

namespace torchport {
namespace {

namespace fs = std::filesystem;
using Arrays = std::map<std::string, Array>;

constexpr std::string_view kNext = ".next";

Arrays by_name(const std::vector<Array>& arrays) {
  Arrays named;
  for (const Array& array : arrays) named[array.name] = array;
  return named;
}

// Takes out of a case what it has for each of the model's inputs, or for each of its outputs.
std::vector<std::optional<Array>> take(Arrays& recorded, const std::vector<std::string>& names, std::string_view side) {
  const auto numbered = [&](size_t place) { return fmt::format("{}_{}", side, place); };
  // A model's own `input_1` may well be its first, so places win in a case that counts from 0.
  const bool prefers_places = recorded.contains(numbered(0)) && std::ranges::count(names, numbered(0)) == 0;
  std::vector<std::optional<Array>> taken(names.size());
  for (const bool by_place : {prefers_places, !prefers_places})
    for (size_t i = 0; i < names.size(); ++i)
      if (const std::string key = by_place ? numbered(i) : names[i]; !taken[i] && recorded.contains(key))
        taken[i] = std::move(recorded.extract(key).mapped());
  return taken;
}

std::string listed(const std::vector<std::string>& names) {
  return join(names, ", ", [](const std::string& name) { return "`" + name + "`"; });
}

std::vector<Array> take_inputs(Arrays& recorded, const Session& session, const Arrays& state) {
  const std::vector<std::string>& names = session.input_names();
  const std::vector<std::optional<Array>> given = take(recorded, names, "input");
  std::vector<Array> inputs;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!given[i] && !state.contains(names[i]))
      throw Error("the case has no array `{}` or `input_{}`", names[i], i).note("the model takes {}", listed(names));
    inputs.push_back(given[i] ? *given[i] : state.at(names[i]));
  }
  return inputs;
}

std::vector<Comparison> run_case(const Session& session, const fs::path& path, const Tolerance& tolerance,
                                 Arrays& state) {
  Arrays recorded = by_name(read_arrays(path));
  const std::vector<Array> outputs = session.run(take_inputs(recorded, session, state));
  std::vector<std::string> names;
  for (const Array& output : outputs) {
    names.push_back(output.name);
    if (output.name.ends_with(kNext)) state[output.name.substr(0, output.name.size() - kNext.size())] = output;
  }
  const std::vector<std::optional<Array>> expected = take(recorded, names, "output");
  if (!recorded.empty())
    throw Error("the array `{}` is none of the model's inputs or outputs", recorded.begin()->first)
        .note("the model takes {} and gives {}", listed(session.input_names()), listed(names));

  std::vector<Comparison> comparisons;
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (!expected[i]) continue;
    comparisons.push_back(compare(outputs[i], as_model_has_it(*expected[i], outputs[i].data.dtype), tolerance));
    comparisons.back().case_file = path;
    comparisons.back().output = names[i];
  }
  if (comparisons.empty())
    throw Error("the case has nothing to compare").help("record at least one of {}, or `output_0`", listed(names));
  return comparisons;
}

std::vector<std::string> row(const Comparison& each) {
  const bool has_wrong_type = !each.passed && each.differing == 0;
  const auto cell = [&](const std::string& text) { return has_wrong_type ? "-" : text; };
  return {each.case_file.string(),
          each.output,
          each.passed ? "ok" : "MISMATCH",
          cell(fmt::format("{:.2g}", each.absolute_error)),
          cell(fmt::format("{:.2g}", each.relative_error)),
          cell(fmt::format("{} of {}", each.differing, each.elements)),
          worst_difference(each)};
}

}  // namespace

bool Verification::passed() const { return std::ranges::all_of(comparisons, &Comparison::passed); }

fs::path find_on_disk(const fs::path& name) {
  std::error_code absent;
  return fs::is_regular_file(name, absent) ? name : fs::path();
}

Verification verify(const fs::path& model, const std::vector<fs::path>& cases, const Tolerance& tolerance,
                    const FileFinder& find) {
  require(!cases.empty(), "there are no cases to verify with");
  require(!find(model).empty(), "there is no file `{}`", model.string());
  const Session session(model, find);
  const fs::path saved_state = find(fs::path(model).replace_extension(".state.npz"));
  Arrays state = saved_state.empty() ? Arrays() : by_name(read_arrays(saved_state));
  Verification verification;
  for (const fs::path& path : cases) {
    try {
      std::ranges::move(run_case(session, path, tolerance, state), std::back_inserter(verification.comparisons));
    } catch (Error& error) {
      throw error.note("in the case `{}`", path.string());
    }
  }
  return verification;
}

std::string worst_difference(const Comparison& comparison) {
  if (comparison.actual.empty()) return "all equal";
  const std::string place = comparison.worst_at.empty() ? "it" : fmt::format("[{}]", join(comparison.worst_at, ","));
  return fmt::format("{} is {}, not {}", place, comparison.actual, comparison.expected);
}

std::string to_text(const Verification& verification) {
  const std::vector<Comparison>& all = verification.comparisons;
  std::vector<std::vector<std::string>> rows{
      {"case", "output", "result", "abs error", "rel error", "differing", "worst"}};
  std::ranges::transform(all, std::back_inserter(rows), row);
  const auto failed = std::ranges::count(all, false, &Comparison::passed);
  return table(rows) + fmt::format("{}: {} of {} within tolerance\n", failed == 0 ? "passed" : "FAILED",
                                   all.size() - failed, counted(all.size(), "output"));
}

}  // namespace torchport
