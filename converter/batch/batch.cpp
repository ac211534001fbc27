#include "converter/batch/batch.h"

#include <sched.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "converter/batch/isolation.h"
#include "converter/batch/plan.h"
#include "converter/batch/stamp.h"
#include "converter/json.h"
#include "converter/wording.h"

namespace torchport {
namespace {

namespace fs = std::filesystem;
using enum ModelOutcome::Status;

// A scheduler may have given us only some of the machine's.
int processors() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
}

ModelOutcome run_job(const Job& job, const Target& target, const BatchOptions& batch) try {
  ConvertOptions options = batch.each;
  options.model = job.model;
  options.output = batch.out_dir / job.output;
  const Stamp stamp(options, batch.out_dir / ".torchport" / job.output += ".stamp");
  if (std::optional<Summary> earlier = stamp.earlier_summary()) return {job.model, kUpToDate, std::move(*earlier)};
  const std::optional<Model> model = read_unless_skipped(job, target);
  if (!model) return {job.model, kSkipped};
  fs::create_directories(options.output.parent_path());
  const Summary summary = convert(*model, options);
  stamp.write(summary);
  return {job.model, kConverted, summary};
} catch (...) {
  return {.model = job.model, .diagnostics = current_diagnostics()};
}

ModelOutcome outcome_of(const Job& job, const TaskResult& result) {
  if (std::optional<ModelOutcome> outcome = parse_outcome(result.answer)) return *outcome;
  const Error error = Error("the conversion ended with {}", result.death)
                          .note("it ran out of memory, was stopped from outside, or met a fault in torchport");
  return {.model = job.model, .diagnostics = error.diagnostics};
}

void add_to(Totals& totals, const ModelOutcome& outcome) {
  ++totals.by_status[static_cast<size_t>(outcome.status)];
  std::set<std::string> seen{""};
  for (const Diagnostic& diagnostic : outcome.diagnostics)
    if (seen.insert(diagnostic.missing_operator).second) ++totals.missing_operators[diagnostic.missing_operator];
}

// A line for each job, in the plan's order, whatever the order in which they end.
class Report {
 public:
  Report(const fs::path& path, const std::vector<Job>& jobs) : file_(path, models_of(jobs)) {}

  void add(size_t job, const ModelOutcome& outcome) {
    waiting_[job] = json_line(outcome);
    while (waiting_.contains(next_)) file_.main()(as_bytes(waiting_.extract(next_++).mapped()));
  }
  void commit() { file_.commit(); }

 private:
  static std::vector<fs::path> models_of(const std::vector<Job>& jobs) {
    std::vector<fs::path> models;
    for (const Job& job : jobs)
      if (job.claims_to_be_model()) models.push_back(job.model);
    return models;
  }

  OutputFiles file_;
  std::map<size_t, std::string> waiting_;
  size_t next_ = 0;
};

}  // namespace

size_t Totals::finished() const { return std::reduce(by_status.begin(), by_status.end()); }

Totals convert_many(const BatchOptions& options,
                    const std::function<void(const ModelOutcome&, const Totals&)>& progress) try {
  const int processes = options.jobs.value_or(processors());
  if (processes < 1) throw UsageError(Error("`--jobs` must be at least 1"));
  if (!options.each.output.empty() || !options.each.cases.empty())
    throw UsageError(Error("`-o` and `--verify` are for one model, and `--out-dir` is for many"));
  check_usage(options.each);
  const Target& target = choose_target(options.each);
  const std::vector<Job> jobs = plan_jobs(options, target, processes);

  fs::create_directories(options.out_dir);
  std::optional<Report> report;
  if (!options.report.empty()) report.emplace(options.report, jobs);
  Totals totals{.planned = jobs.size()};
  const auto work = [&](size_t job) { return json_line(run_job(jobs[job], target, options)); };
  run_isolated(jobs.size(), processes, work, [&](const TaskResult& result) {
    const ModelOutcome outcome = outcome_of(jobs[result.task], result);
    add_to(totals, outcome);
    if (report) report->add(result.task, outcome);
    if (progress) progress(outcome, totals);
  });
  if (report) report->commit();
  return totals;
} catch (const fs::filesystem_error&) {
  throw Error(current_diagnostics());
}

std::string to_text(const Totals& totals) {
  std::string text = fmt::format("{} converted, {} up to date, {} skipped, {} failed\n", totals.count(kConverted),
                                 totals.count(kUpToDate), totals.count(kSkipped), totals.count(kFailed));
  std::vector<std::pair<std::string, size_t>> ranked(totals.missing_operators.begin(), totals.missing_operators.end());
  std::ranges::sort(ranked, [](auto& a, auto& b) { return std::tie(b.second, a.first) < std::tie(a.second, b.first); });
  std::vector<std::vector<std::string>> rows;
  for (const auto& [name, models] : ranked) rows.push_back({name, "blocks " + counted(models, "model")});
  return rows.empty() ? text : text + "missing operators:\n" + table(rows);
}

}  // namespace torchport
