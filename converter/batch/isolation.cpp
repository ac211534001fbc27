#include "converter/batch/isolation.h"

#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <list>

#include "graph/error.h"

namespace torchport {
namespace {

using Work = std::function<std::string(size_t)>;

// All that a worker does: it reads a task's number, and answers with a text that ends in a zero byte. It never unwinds
// or runs destructors, since what they would tidy up is the parent's.
[[noreturn]] void serve(pid_t parent, int socket, const Work& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  FILE* stream = fdopen(socket, "w");
  for (size_t task = 0; getppid() == parent && recv(socket, &task, sizeof task, MSG_WAITALL) == sizeof task;) {
    const std::string answer = work(task);
    if (std::fwrite(answer.c_str(), answer.size() + 1, 1, stream) != 1 || std::fflush(stream) != 0) break;
  }
  _exit(EXIT_FAILURE);
}

class Worker {
 public:
  explicit Worker(const Work& work) {
    std::array<int, 2> ends{-1, -1};
    const pid_t parent = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0) id_ = fork();
    if (id_ == 0) serve(parent, ends[1], work);
    const int error = errno;
    close(ends[1]);
    socket = ends[0];
    if (id_ > 0) return;
    close(socket);
    throw Error("cannot start a process: {}", std::strerror(error)).help("ask for fewer with `--jobs`");
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() {
    close(socket);
    if (!is_alive()) return;
    kill(id_, SIGKILL);
    wait();
  }

  bool is_alive() const { return id_ > 0; }

  /// If the worker has died meanwhile, `receive` finds that out.
  void start(size_t task) {
    result = {task};
    send(socket, &task, sizeof task, MSG_NOSIGNAL);
  }

  /// Takes what the worker has sent, and says whether its task has ended.
  bool receive() {
    std::array<char, 1 << 14> piece{};
    const ssize_t size = TEMP_FAILURE_RETRY(read(socket, piece.data(), piece.size()));
    if (size <= 0) {
      wait();
      return true;
    }
    const bool is_whole = piece[size - 1] == '\0';
    result.answer.append(piece.data(), size - (is_whole ? 1 : 0));
    return is_whole;
  }

  TaskResult result;
  int socket = -1;

 private:
  void wait() {
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(id_, &status, 0));
    id_ = -1;
    result.death = WIFSIGNALED(status) ? fmt::format("signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)))
                                       : fmt::format("exit status {}", WEXITSTATUS(status));
  }

  pid_t id_ = -1;
};

}  // namespace

void run_isolated(size_t count, size_t jobs, const Work& work, const std::function<void(const TaskResult&)>& done) {
  std::list<Worker> workers;  // Each has a task.
  for (size_t next = 0; next < count || !workers.empty();) {
    while (next < count && workers.size() < jobs) workers.emplace_back(work).start(next++);
    std::vector<pollfd> sockets;
    for (const Worker& worker : workers) sockets.push_back({.fd = worker.socket, .events = POLLIN});
    poll(sockets.data(), sockets.size(), -1);
    auto worker = workers.begin();
    for (const pollfd& socket : sockets) {
      const auto current = worker++;
      if (socket.revents == 0 || !current->receive()) continue;
      const TaskResult result = std::move(current->result);
      if (current->is_alive() && next < count) current->start(next++);
      else workers.erase(current);
      done(result);
    }
  }
}

}  // namespace torchport
