#include "readers/torchscript/debug_records.h"

#include <algorithm>

#include "readers/pickle/pickle.h"
#include "readers/text.h"

namespace torchport::torchscript {
namespace {

constexpr size_t kLongestSource = 1 << 24;

std::span<const Datum> items(const Datum& tuple, size_t at_least = 0) {
  return tuple.items("a debug record", at_least);
}
int64_t number(const Datum& value) { return value.as<int64_t>("a debug record"); }

bool is_under(std::string file, std::string_view folder) {
  std::ranges::replace(file, '\\', '/');
  file.erase(0, file.rfind("-packages/") + 1);  // The environment may be called `torch` too.
  return contains(file, folder);
}

/// The innermost frame of the model that is not PyTorch's own. Frames read `file(line): function`, innermost first.
std::optional<SourceLine> users_frame(std::string_view stack) {
  std::optional<SourceLine> innermost;
  for (size_t end = 0; (end = stack.find('\n')) != std::string_view::npos; stack.remove_prefix(end + 1)) {
    const std::string_view place = stack.substr(0, stack.substr(0, end).rfind("): "));
    const size_t bracket = place.rfind('(');
    const std::optional<int> line = number_from<int>(place.substr(bracket + 1));
    if (bracket == std::string_view::npos || !line) break;
    SourceLine frame{.file = std::string(place.substr(0, bracket)), .line = *line};
    if (is_under(frame.file, "/torch/jit/")) break;  // Beyond the tracer is only the script that saved the model.
    if (!is_under(frame.file, "/torch/")) return frame;
    if (!innermost) innermost = frame;
  }
  return innermost;
}

}  // namespace

struct DebugRecords::Table {
  Model owner;
  std::span<const Datum> strings;
  std::span<const Datum> ranges;

  explicit Table(const Buffer& pickle) : ranges(items(unpickle(pickle, owner))) {
    if (ranges.size() != 3 || ranges[0].get_if<std::string_view>() == nullptr) return;
    strings = items(ranges[1]);
    ranges = items(ranges[2]);
  }

  /// A string, or the index of one.
  std::string_view piece(const Datum& value) const {
    const auto* index = value.get_if<int64_t>();
    const bool is_index = index != nullptr && 0 <= *index && *index < std::ssize(strings);
    return (is_index ? strings[*index] : value).as<std::string_view>("a debug record");
  }

  std::string text(const Datum& value) const {
    if (value.get_if<Sequence*>() == nullptr) return std::string(piece(value));
    std::string whole;
    for (const Datum& index : items(value))
      if (whole.size() < kLongestSource) whole += piece(index);
    return whole;
  }

  std::optional<SourceLine> find(uint32_t position) const {
    const auto after = std::ranges::upper_bound(ranges, int64_t{position}, {},
                                                [](const Datum& range) { return number(items(range, 2)[0]); });
    if (after == ranges.begin()) return std::nullopt;
    const std::span<const Datum> range = items(items(after[-1], 2)[1], 3);
    const std::span<const Datum> source = items(range[0], 3);
    const std::string python = text(source[0]);
    const auto start = static_cast<uint32_t>(number(range[1]));
    const auto length = static_cast<uint32_t>(number(range[2])) - start;
    if (start >= python.size()) return std::nullopt;
    if (const std::optional<SourceLine> frame = users_frame(python)) return frame;

    SourceLine line = Source{source[1].is_none() ? "<string>" : piece(source[1]), python}.line_at(start);
    line.line += static_cast<int>(std::clamp<int64_t>(number(source[2]), 1, kLongestSource)) - 1;
    line.length = static_cast<int>(std::min<size_t>(length, line.text.size() + 1 - line.column));
    return line;
  }
};

DebugRecords::DebugRecords(Source code, std::function<Buffer()> load) : code_(code), load_(std::move(load)) {}

DebugRecords::~DebugRecords() = default;

SourceLine DebugRecords::find(uint32_t position) const {
  std::optional<SourceLine> found;
  try {
    const std::scoped_lock lock(mutex_);
    if (load_) table_ = std::make_unique<Table>(std::exchange(load_, nullptr)());
    if (table_) found = table_->find(position);
  } catch (const Error&) {
    // Damaged records must not hide the diagnostic that they were wanted for.
    found = std::nullopt;
  }
  return found ? *found : code_.line_at(position);
}

}  // namespace torchport::torchscript
