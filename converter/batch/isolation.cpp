#include "converter/batch/isolation.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>

#include "graph/error.h"

namespace torchport {
namespace {

using Work = std::function<std::string(size_t)>;

// All that a child does. It never unwinds or runs destructors, since what they would tidy up is the parent's.
[[noreturn]] void serve(pid_t parent, int pipe, size_t task, const Work& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(EXIT_FAILURE);
  const std::string answer = work(task);
  FILE* stream = fdopen(pipe, "w");
  const bool is_sent =
      std::fwrite(answer.data(), 1, answer.size(), stream) == answer.size() && std::fflush(stream) == 0;
  _exit(is_sent ? EXIT_SUCCESS : EXIT_FAILURE);
}

class Child {
 public:
  Child(size_t task, const Work& work) : result{task} {
    std::array<int, 2> ends{-1, -1};
    const pid_t parent = getpid();
    if (pipe2(ends.data(), O_CLOEXEC) == 0) id_ = fork();
    if (id_ == 0) serve(parent, ends[1], task, work);
    const int error = errno;
    close(ends[1]);
    pipe = ends[0];
    if (id_ > 0) return;
    close(pipe);
    throw Error("cannot start a process: {}", std::strerror(error)).help("ask for fewer with `--jobs`");
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(pipe);
    if (id_ < 0) return;
    kill(id_, SIGKILL);
    wait();
  }

  /// Takes what the child has sent, and says whether that was the end.
  bool receive() {
    std::array<char, 1 << 14> piece{};
    const ssize_t size = read(pipe, piece.data(), piece.size());
    if (size > 0) result.answer.append(piece.data(), size);
    if (size == 0) wait();
    return size == 0;
  }

  TaskResult result;
  int pipe = -1;

 private:
  void wait() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
    id_ = -1;
    if (WIFSIGNALED(status))
      result.death = fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
    else if (status != 0) result.death = fmt::format("exit status {}", WEXITSTATUS(status));
  }

  pid_t id_ = -1;
};

}  // namespace

void run_isolated(size_t count, size_t jobs, const Work& work, const std::function<void(const TaskResult&)>& done) {
  std::list<Child> children;
  for (size_t next = 0; next < count || !children.empty();) {
    while (next < count && children.size() < jobs) children.emplace_back(next++, work);
    std::vector<pollfd> pipes;
    for (const Child& child : children) pipes.push_back({.fd = child.pipe, .events = POLLIN});
    poll(pipes.data(), pipes.size(), -1);
    auto child = children.begin();
    for (const pollfd& pipe : pipes) {
      const bool has_ended = pipe.revents != 0 && child->receive();
      if (has_ended) done(child->result);
      child = has_ended ? children.erase(child) : std::next(child);
    }
  }
}

}  // namespace torchport
