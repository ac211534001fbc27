// Runs tasks in worker processes, which end when this one does, however it ends. A worker that dies takes only its
// present task with it, and is replaced.
#pragma once

#include <functional>
#include <string>

namespace torchport {

struct TaskResult {
  size_t task = 0;
  std::string answer;  // Text, with no zero byte.
  std::string death;   // How the process ended, if it was cut short. The answer is then worthless.
};

/// Runs `work` on each number below `count`, at most `jobs` at once, and calls `done` in this process as each ends.
void run_isolated(size_t count, size_t jobs, const std::function<std::string(size_t)>& work,
                  const std::function<void(const TaskResult&)>& done);

}  // namespace torchport
