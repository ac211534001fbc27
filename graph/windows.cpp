#include "graph/windows.h"

#include <sys/mman.h>

#include <algorithm>
#include <deque>

namespace torchport {
namespace {

constexpr size_t kPieceBytes = 1 << 20;
// On a fault the kernel may also map the neighbouring pages, up to an aligned run of this size.
constexpr uintptr_t kFaultBytes = 2 << 20;

struct Pages {
  std::weak_ptr<const void> mapping;
  Bytes bytes;

  void drop() const {
    if (const auto held = mapping.lock()) madvise(const_cast<uint8_t*>(bytes.data()), bytes.size(), MADV_DONTNEED);
  }
};

// Small tensors lie side by side, so the pages of the last few windows stay: the next would only fetch them again.
void drop_soon(const Pages& pages) {
  constexpr size_t kMostKept = 3;
  thread_local std::deque<Pages> kept;
  if (pages.bytes.size() > 2 * kFaultBytes) return pages.drop();
  std::erase_if(kept, [&](const Pages& other) {
    return other.bytes.data() == pages.bytes.data() && other.bytes.size() == pages.bytes.size();
  });
  kept.push_back(pages);
  if (kept.size() <= kMostKept) return;
  kept.front().drop();
  kept.pop_front();
}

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
    drop_soon({mapping, whole.subspan(first, end - first)});
  }
};

}  // namespace

Buffer own_mapping(Bytes whole) { return {whole, {whole.data(), Release{whole}}}; }

Buffer window(const Buffer& file, Bytes part) {
  const auto* backing = std::get_deleter<Release>(file.owner);
  if (backing == nullptr || part.empty()) return {part, file.owner};
  return {part, {part.data(), Release{backing->whole, part, backing->mapping ? backing->mapping : file.owner}}};
}

void stream_windows(const Buffer& file, Bytes part, const Sink& sink) {
  for (size_t start = 0; start < part.size(); start += kPieceBytes)
    sink(window(file, part.subspan(start, std::min(kPieceBytes, part.size() - start))).bytes);
}

}  // namespace torchport
