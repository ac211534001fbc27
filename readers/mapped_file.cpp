#include "readers/mapped_file.h"

#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "graph/error.h"

namespace torchport {
namespace {

constexpr size_t kPieceBytes = 1 << 20;
// On a fault the kernel also maps the neighbouring pages, in aligned runs of this size.
constexpr uintptr_t kFaultBytes = 1 << 16;

// The deleter of every buffer that is backed by a file. Its presence tells those from ordinary memory, whose content
// would be lost with its pages.
struct Release {
  Bytes whole;
  Bytes part;
  std::shared_ptr<const void> mapping;  // Null for the mapping itself.

  void operator()(const void* /*unused*/) const {
    auto* start = const_cast<uint8_t*>(whole.data());
    if (mapping == nullptr) {
      munmap(start, whole.size());
      return;
    }
    const auto base = reinterpret_cast<uintptr_t>(start);
    const auto address = reinterpret_cast<uintptr_t>(part.data());
    const size_t first = std::max(address / kFaultBytes * kFaultBytes, base) - base;
    const size_t end = std::min((address + part.size()) / kFaultBytes * kFaultBytes + kFaultBytes - base, whole.size());
    madvise(start + first, end - first, MADV_DONTNEED);
  }
};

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
  const Bytes whole(static_cast<const uint8_t*>(start), status.st_size);
  return {whole, {start, Release{whole}}};
}

Buffer window(const Buffer& file, Bytes part) {
  const auto* backing = std::get_deleter<Release>(file.owner);
  if (backing == nullptr || part.empty()) return {part, file.owner};
  return {part, {part.data(), Release{backing->whole, part, file.owner}}};
}

void stream_windows(const Buffer& file, Bytes part, const Sink& sink) {
  for (size_t start = 0; start < part.size(); start += kPieceBytes)
    sink(window(file, part.subspan(start, std::min(kPieceBytes, part.size() - start))).bytes);
}

std::shared_ptr<const Storage> storage_in(const Buffer& file, Bytes part) {
  return std::make_shared<Region>(file, part);
}

}  // namespace torchport
