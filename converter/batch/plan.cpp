#include "converter/batch/plan.h"

#include <algorithm>
#include <array>
#include <set>

#include "converter/batch/isolation.h"
#include "converter/spelling.h"
#include "graph/weights.h"
#include "readers/read_model.h"

namespace torchport {
namespace {

namespace fs = std::filesystem;

constexpr std::array<std::string_view, 6> kModelExtensions{".pt", ".pt2", ".pth", ".ptl", ".jit", ".torchscript"};

// The files that would be written to each output.
using Claims = std::map<fs::path, std::vector<Job>>;

class Walker {
 public:
  Walker(const fs::path& out_dir, const Target& target)
      : out_dir_(fs::weakly_canonical(fs::absolute(out_dir))), target_(target) {}

  void add_operand(const fs::path& path) {
    if (fs::is_directory(path)) add_folder(path, "");
    else add_file({path, path.filename(), true});
  }

  bool is_out_dir(const fs::path& folder) const {
    return fs::is_directory(folder) && fs::canonical(folder) == out_dir_;
  }

  Claims claims;

 private:
  void add_file(Job job) {
    job.output.replace_extension(target_.extension);
    std::vector<Job>& rivals = claims[job.output];
    std::error_code absent;
    const auto same =
        std::ranges::find_if(rivals, [&](const Job& other) { return fs::equivalent(other.model, job.model, absent); });
    if (same == rivals.end()) rivals.push_back(std::move(job));
    else same->was_named |= job.was_named;
  }

  // Links are followed, but no folder is entered twice. The order is fixed, so that every machine agrees on which
  // of its names is used.
  void add_folder(const fs::path& folder, const fs::path& mirror) {
    if (!entered_.insert(fs::canonical(folder)).second) return;
    for (const fs::directory_entry& entry : std::set(fs::directory_iterator(folder), {})) {
      const fs::path name = entry.path().filename();
      if (name.string().starts_with('.')) continue;
      std::error_code broken_link;
      if (!entry.is_directory(broken_link)) add_file({entry.path(), mirror / name});
      else if (!is_out_dir(entry.path())) add_folder(entry.path(), mirror / name);
    }
  }

  fs::path out_dir_;
  const Target& target_;
  std::set<fs::path> entered_;
};

// `net.pt` also lays claim to `net_init.pb`, if that is the output of `net_init.pt`.
Claims with_companions(const Claims& claims, const Target& target) {
  Claims all = claims;
  if (target.companion.empty()) return all;
  for (const auto& [output, jobs] : claims)
    if (const auto rivals = all.find(fs::path(output).replace_extension() += target.companion); rivals != all.end())
      rivals->second.insert(rivals->second.end(), jobs.begin(), jobs.end());
  return all;
}

// `net.npz` and `net.json` beside `net.pt` are no rivals to it, but only their content tells. They are opened first,
// which mostly spares opening the model.
void refuse_shared_outputs(const Claims& claims, const Target& target, size_t processes) {
  std::set<const Job*> skipped;
  const auto rivals_among = [&](const std::vector<Job>& jobs) {
    std::vector<const Job*> rivals;
    for (const Job& job : jobs)
      if (!skipped.contains(&job)) rivals.push_back(&job);
    return rivals.size() > 1 ? rivals : std::vector<const Job*>();
  };
  for (const bool is_likely_model : {false, true}) {
    std::vector<const Job*> doubtful;
    for (const auto& [output, jobs] : claims)
      for (const Job* job : rivals_among(jobs))
        if (job->claims_to_be_model() == is_likely_model) doubtful.push_back(job);
    const auto look = [&](size_t i) -> std::string {
      try {
        return read_unless_skipped(*doubtful[i], target) ? "model" : "skipped";
      } catch (...) {
        return "damaged";
      }
    };
    run_isolated(doubtful.size(), processes, look, [&](const TaskResult& result) {
      if (result.answer == "skipped") skipped.insert(doubtful[result.task]);
    });
  }

  std::vector<Diagnostic> clashes;
  for (const auto& [output, jobs] : claims)
    if (const std::vector<const Job*> rivals = rivals_among(jobs); !rivals.empty())
      clashes.push_back(
          {fmt::format("`{}` would share the output `{}`",
                       join(rivals, "` and `", [](const Job* job) { return job->model.string(); }), output.string())});
  if (!clashes.empty()) throw UsageError(Error(clashes).help("rename one, or convert them into different folders"));
}

}  // namespace

bool Job::claims_to_be_model() const {
  return was_named || std::ranges::count(kModelExtensions, keyword(model.extension().string())) > 0;
}

std::vector<Job> plan_jobs(const BatchOptions& options, const Target& target, size_t processes) {
  const auto [number, count] = options.shard;
  if (number < 1 || number > count)
    throw UsageError(Error("there is no shard {} of {}: they count from 1", number, count));
  Walker walker(options.out_dir, target);
  for (const fs::path& path : options.models) {
    // One shard's outputs would change the list that the next one splits.
    if (count > 1 && walker.is_out_dir(path))
      throw UsageError(Error("shards cannot write into the folder that they read"));
    walker.add_operand(path);
  }
  refuse_shared_outputs(with_companions(walker.claims, target), target, processes);

  std::vector<Job> jobs;
  size_t place = 0;
  for (auto& [output, claimants] : walker.claims)
    if (std::cmp_equal(place++ % count + 1, number)) std::ranges::move(claimants, std::back_inserter(jobs));
  return jobs;
}

std::optional<Model> read_unless_skipped(const Job& job, const Target& target) {
  if (!job.claims_to_be_model() && !has_known_format(job.model)) return std::nullopt;
  Model model = read_model(job.model);
  const bool is_of_use = target.write_graph != nullptr ? model.has_graph() : !named_tensors(model).empty();
  return is_of_use || job.was_named ? std::optional(std::move(model)) : std::nullopt;
}

}  // namespace torchport
