#include "graph/strided.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "graph/windows.h"

namespace torchport {
namespace {

constexpr int64_t kGatheredBytes = 1 << 20;       // Small enough to stay in the cache.
constexpr int64_t kMostResidentBytes = 48 << 20;  // A larger source is read through windows, which is slower,
constexpr int64_t kBandBytes = 16 << 20;          // once for each band of the result.
constexpr int64_t kCacheLine = 64;
constexpr int64_t kClashingPitch = 2048;  // Rows that are a multiple of this apart compete for the same cache sets.
constexpr int64_t kWindowBytes = 2 << 20;
constexpr int64_t kTile = 16;

struct Dimension {
  int64_t size;
  int64_t stride;  // In bytes.
};

// The same walk through memory in as few nested loops as possible, and at least two.
std::vector<Dimension> coalesce(const TensorData& data) {
  std::vector<Dimension> loops;
  for (int64_t axis = 0; axis < data.rank(); ++axis) {
    if (data.shape[axis] == 1) continue;
    const Dimension next{data.shape[axis], data.strides[axis] * element_size(data.dtype)};
    if (loops.empty() || loops.back().stride != next.size * next.stride) loops.push_back(next);
    else loops.back() = {loops.back().size * next.size, next.stride};
  }
  while (loops.size() < 2) loops.insert(loops.begin(), {1, 0});
  return loops;
}

// Part of a strided matrix, and where it goes in a dense one whose rows are `pitch` bytes apart.
struct Patch {
  const uint8_t* from;
  Dimension rows;
  Dimension columns;
  uint8_t* to;
  int64_t pitch;
  int64_t width;

  Patch part(int64_t row, int64_t row_count, int64_t column, int64_t column_count) const {
    return {from + row * rows.stride + column * columns.stride,
            {std::min(row_count, rows.size - row), rows.stride},
            {std::min(column_count, columns.size - column), columns.stride},
            to + row * pitch + column * width,
            pitch,
            width};
  }

  Bytes source() const {
    const int64_t down = (rows.size - 1) * rows.stride;
    const int64_t across = (columns.size - 1) * columns.stride;
    return {from + std::min<int64_t>(down, 0) + std::min<int64_t>(across, 0),
            static_cast<size_t>(std::abs(down) + std::abs(across) + width)};
  }
};

template <size_t kWidth>
void copy_one_by_one(const Patch patch) {
  for (int64_t row = 0; row < patch.rows.size; ++row)
    for (int64_t column = 0; column < patch.columns.size; ++column)
      std::memcpy(patch.to + row * patch.pitch + column * kWidth,
                  patch.from + row * patch.rows.stride + column * patch.columns.stride, kWidth);
}

// Turns a square of four-byte elements in registers.
void transpose_4_by_4(const uint8_t* from, int64_t stride, uint8_t* to, int64_t pitch) {
  using Lanes = uint32_t __attribute__((vector_size(16)));
  const auto load = [&](int64_t i) {
    Lanes row;
    std::memcpy(&row, from + i * stride, sizeof row);
    return row;
  };
  const auto store = [&](int64_t i, Lanes row) { std::memcpy(to + i * pitch, &row, sizeof row); };
  const Lanes low_01 = __builtin_shufflevector(load(0), load(1), 0, 4, 1, 5);
  const Lanes low_23 = __builtin_shufflevector(load(2), load(3), 0, 4, 1, 5);
  const Lanes high_01 = __builtin_shufflevector(load(0), load(1), 2, 6, 3, 7);
  const Lanes high_23 = __builtin_shufflevector(load(2), load(3), 2, 6, 3, 7);
  store(0, __builtin_shufflevector(low_01, low_23, 0, 1, 4, 5));
  store(1, __builtin_shufflevector(low_01, low_23, 2, 3, 6, 7));
  store(2, __builtin_shufflevector(high_01, high_23, 0, 1, 4, 5));
  store(3, __builtin_shufflevector(high_01, high_23, 2, 3, 6, 7));
}

void copy_strip(const Patch strip) {
  int64_t row = 0;
  if (strip.width == 4 && strip.rows.stride == 4 && strip.columns.size == kTile)
    for (; row + 4 <= strip.rows.size; row += 4)
      for (int64_t column = 0; column < kTile; column += 4)
        transpose_4_by_4(strip.from + row * 4 + column * strip.columns.stride, strip.columns.stride,
                         strip.to + row * strip.pitch + column * 4, strip.pitch);
  static constexpr std::array kByWidth{copy_one_by_one<1>, copy_one_by_one<2>, copy_one_by_one<4>, copy_one_by_one<8>,
                                       copy_one_by_one<16>};
  if (row < strip.rows.size)
    kByWidth[std::countr_zero<uint64_t>(strip.width)](strip.part(row, strip.rows.size, 0, strip.columns.size));
}

// A strip's source is short runs far apart, which the processor does not foresee.
void prefetch(const Patch strip) {
  for (int64_t column = 0; column < strip.columns.size; ++column)
    for (int64_t at = 0; at < strip.rows.size * strip.width; at += kCacheLine)
      __builtin_prefetch(strip.from + column * strip.columns.stride + at, 0, 2);
}

// Fills `count` bytes with copies of their first `done`.
void repeat_start(uint8_t* bytes, int64_t done, int64_t count) {
  for (; done < count; done *= 2) std::memcpy(bytes + done, bytes, std::min(done, count - done));
}

void copy(const Patch& patch) {
  const int64_t row_bytes = patch.columns.size * patch.width;
  if (patch.columns.size > kTile && (patch.columns.stride == patch.width || patch.columns.stride == 0)) {
    const int64_t distinct = patch.columns.stride == 0 ? patch.width : row_bytes;
    for (int64_t row = 0; row < patch.rows.size; ++row) {
      std::memcpy(patch.to + row * patch.pitch, patch.from + row * patch.rows.stride, distinct);
      repeat_start(patch.to + row * patch.pitch, distinct, row_bytes);
    }
    return;
  }
  constexpr int64_t kRows = 128;
  for (int64_t row = 0; row < patch.rows.size; row += kRows) {
    for (int64_t column = 0; column < patch.columns.size; column += kTile) {
      if (patch.rows.stride == patch.width && column + kTile < patch.columns.size)
        prefetch(patch.part(row, kRows, column + kTile, kTile));
      copy_strip(patch.part(row, kRows, column, kTile));
    }
  }
}

class Gatherer {
 public:
  Gatherer(const TensorData& data, const Buffer& source, const Sink& sink)
      : source_(source),
        sink_(sink),
        width_(element_size(data.dtype)),
        is_large_(source.bytes.size() > kMostResidentBytes),
        capacity_(std::min<int64_t>(data.byte_count(), is_large_ ? kBandBytes : kGatheredBytes)),
        pending_(std::make_unique_for_overwrite<uint8_t[]>(capacity_ + capacity_ / kClashingPitch * kCacheLine)) {}

  void gather(const uint8_t* from, std::span<const Dimension> loops) {
    if (loops.size() > 2) {
      for (int64_t i = 0; i < loops[0].size; ++i) gather(from + i * loops[0].stride, loops.subspan(1));
      return;
    }
    const Patch whole{from, loops[0], loops[1], pending_.get(), 0, width_};
    const int64_t columns_at_once = std::min(whole.columns.size, capacity_ / width_);
    int64_t rows_at_once = capacity_ / width_ / columns_at_once;
    if (rows_at_once > kTile && rows_at_once < whole.rows.size) rows_at_once -= rows_at_once % kTile;
    for (int64_t row = 0; row < whole.rows.size; row += rows_at_once)
      for (int64_t column = 0; column < whole.columns.size; column += columns_at_once)
        append(whole.part(row, rows_at_once, column, columns_at_once));
  }

  void flush() {
    if (filled_ > 0) sink_({pending_.get(), static_cast<size_t>(std::exchange(filled_, 0))});
  }

 private:
  void append(Patch band) {
    const int64_t row_bytes = band.columns.size * width_;
    const bool is_spaced = row_bytes % kClashingPitch == 0;
    if (is_spaced || filled_ + band.rows.size * row_bytes > capacity_) flush();
    band.pitch = row_bytes + (is_spaced ? kCacheLine : 0);
    band.to = pending_.get() + filled_;
    fill(band);
    if (is_spaced) {
      for (int64_t row = 0; row < band.rows.size; ++row)
        sink_({band.to + row * band.pitch, static_cast<size_t>(row_bytes)});
    } else {
      filled_ += band.rows.size * row_bytes;
    }
  }

  void fill(const Patch& band) const {
    if (!is_large_ || band.rows.size * band.pitch < kGatheredBytes) return copy(band);
    const int64_t step =
        std::max<int64_t>(kWindowBytes / std::max(std::abs(band.columns.stride), width_) / kTile, 1) * kTile;
    for (int64_t column = 0; column < band.columns.size; column += step) {
      const Patch part = band.part(0, band.rows.size, column, step);
      const Buffer open = window(source_, part.source());
      copy(part);
    }
  }

  const Buffer& source_;
  const Sink& sink_;
  int64_t width_;
  bool is_large_;
  int64_t capacity_;
  std::unique_ptr<uint8_t[]> pending_;
  int64_t filled_ = 0;
};

}  // namespace

void stream_strided(const TensorData& data, const Buffer& source, const Sink& sink) {
  Gatherer gatherer(data, source, sink);
  gatherer.gather(source.bytes.data() + data.offset * element_size(data.dtype), coalesce(data));
  gatherer.flush();
}

}  // namespace torchport
