#include "converter/output_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstring>

#include "converter/background_writer.h"

namespace torchport {
namespace {

namespace fs = std::filesystem;

// Puts off Ctrl-C and its kind for as long as it lives.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  Uninterrupted& operator=(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

// Where writing to `path` leads, through any links.
fs::path destination(const fs::path& path) {
  fs::path real = fs::weakly_canonical(fs::absolute(path));
  require(!fs::exists(real) || fs::is_regular_file(real), "the output `{}` is {}", path.string(),
          fs::is_directory(real) ? "a folder" : "not a regular file");
  if (!fs::is_directory(real.parent_path()))
    throw Error("there is no folder `{}` for the output", path.parent_path().string()).help("make the folder first");
  return real;
}

}  // namespace

class OutputFiles::File {
 public:
  explicit File(const fs::path& path)
      : record{path},
        real_(destination(path)),
        hidden_(real_.parent_path() / fmt::format(".torchport-{:x}", fs::hash_value(real_.filename()))) {
    int descriptor = open(real_.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0666);
    const bool needs_name = descriptor < 0 && errno == EOPNOTSUPP;
    if (needs_name) descriptor = open(hidden_.c_str(), O_CREAT | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0666);
    check(descriptor >= 0);
    stream_.reset(fdopen(descriptor, "wb"));
    writer_.emplace(descriptor);
    if (needs_name) check(flock(descriptor, LOCK_EX | LOCK_NB) == 0 && ftruncate(descriptor, 0) == 0);
    is_hidden_ = needs_name;
  }
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (is_hidden_) unlink(hidden_.c_str());
  }

  void write(Bytes bytes) {
    check(writer_->write(bytes));
    record.size += bytes.size();
  }

  // A network file system reports a full disk only when a descriptor is closed.
  void flush() { check(writer_->flush() && close(dup(fileno(stream_.get()))) == 0); }

  // A link cannot replace a file, so one that may have to takes the hidden name on the way.
  void stage() {
    if (is_hidden_) return;
    unlink(hidden_.c_str());
    check(is_hidden_ = link_as(hidden_));
  }

  void publish() {
    if (!is_hidden_ && link_as(real_)) return;
    stage();
    check(std::rename(hidden_.c_str(), real_.c_str()) == 0);
    is_hidden_ = false;
  }

  void remove_earlier() const { check(unlink(real_.c_str()) == 0 || errno == ENOENT); }

  std::string handle() const { return fmt::format("/proc/self/fd/{}", fileno(stream_.get())); }

  Summary::File record;

 private:
  bool link_as(const fs::path& name) const {
    return linkat(AT_FDCWD, handle().c_str(), AT_FDCWD, name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }

  void check(bool done) const {
    if (!done) refuse("cannot write `{}`: {}", record.path.string(), std::strerror(errno));
  }

  fs::path real_;
  fs::path hidden_;
  bool is_hidden_ = false;
  std::unique_ptr<FILE, int (*)(FILE*)> stream_{nullptr, std::fclose};
  std::optional<BackgroundWriter> writer_;
};

OutputFiles::OutputFiles(const fs::path& path, std::vector<fs::path> inputs) : path_(path), inputs_(std::move(inputs)) {
  add(path);
}
OutputFiles::OutputFiles() = default;
OutputFiles::~OutputFiles() = default;

OutputFiles OutputFiles::rehearsal() { return {}; }

const fs::path& OutputFiles::path() const { return path_; }
Sink OutputFiles::main() { return files_.empty() ? add(path_) : sink_for(files_.front()); }

Sink OutputFiles::sink_for(File& file) {
  return [this, &file](Bytes bytes) {
    file.write(bytes);
    written_ += bytes.size();
    if (on_write) on_write(written_);
  };
}

fs::path OutputFiles::beside(std::string_view ending) const { return fs::path(path()).replace_extension() += ending; }

Sink OutputFiles::add(const fs::path& companion) {
  if (path_.empty()) return [](Bytes) { throw FirstByte(); };
  if (is_input(companion))
    throw Error("the output `{}` is the input file", companion.string()).help("choose another name with `-o`");
  return sink_for(files_.emplace_back(companion));
}

void OutputFiles::omit(const fs::path& companion) {
  std::error_code absent;
  if (fs::is_regular_file(companion, absent) && !is_input(companion)) stale_.push_back(companion);
}

bool OutputFiles::is_input(const fs::path& path) const {
  std::error_code absent;
  return std::ranges::any_of(inputs_, [&](const fs::path& input) { return fs::equivalent(input, path, absent); });
}

fs::path OutputFiles::preview(const fs::path& name) {
  const auto file = std::ranges::find_if(files_, [&](const File& each) { return each.record.path == name; });
  if (file == files_.end()) return {};
  file->flush();
  return file->handle();
}

std::vector<Summary::File> OutputFiles::commit() {
  std::vector<Summary::File> records;
  for (File& file : files_) {
    file.flush();
    records.push_back(file.record);
  }
  const Uninterrupted uninterrupted;
  if (files_.size() > 1 || !stale_.empty()) {
    for (File& file : files_) file.stage();  // The last step that takes room on the disk.
    files_.front().remove_earlier();
    for (const fs::path& path : stale_) fs::remove(path);
  }
  for (auto file = files_.rbegin(); file != files_.rend(); ++file) file->publish();
  return records;
}

}  // namespace torchport
