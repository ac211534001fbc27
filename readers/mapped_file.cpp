#include "readers/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <cstdio>
#include <cstring>

#include "graph/error.h"

namespace torchport {
namespace {

class Region : public Storage {
 public:
  Region(Buffer file, Bytes part) : Storage(part.size()), file_(std::move(file)), part_(part) {}
  Buffer load() const override { return window(file_, part_); }
  void stream(const Sink& sink) const override { stream_windows(file_, part_, sink); }

 private:
  Buffer file_;
  Bytes part_;
};

}  // namespace

Buffer map_file(const std::filesystem::path& path) {
  const auto cannot_read = [&] { return Error("cannot read `{}`: {}", path.string(), std::strerror(errno)); };
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) {
    if (errno != ENOENT) throw cannot_read();
    throw Error("there is no file `{}`", path.string()).help("check the spelling of the path");
  }
  if (S_ISDIR(status.st_mode))
    throw Error("`{}` is a folder", path.string()).help("name the model file in it, which often ends in .pt or .pt2");
  if (!S_ISREG(status.st_mode))
    throw Error("`{}` is not a regular file", path.string()).help("save the model to a file first");
  if (status.st_size == 0) return {};

  const std::unique_ptr<FILE, int (*)(FILE*)> file(std::fopen(path.c_str(), "rbe"), std::fclose);
  void* start = file ? mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, fileno(file.get()), 0) : MAP_FAILED;
  if (start == MAP_FAILED) throw cannot_read();
  return own_mapping(Bytes(static_cast<const uint8_t*>(start), status.st_size));
}

std::shared_ptr<const Storage> storage_in(const Buffer& file, Bytes part) {
  return std::make_shared<Region>(file, part);
}

}  // namespace torchport
