// The checked door through which every byte of a binary format comes.
//
// Each read names what it wants, so that a damaged file explains itself.
#pragma once

#include <bit>
#include <cstring>

#include "graph/error.h"
#include "graph/storage.h"

namespace torchport {

static_assert(std::endian::native == std::endian::little, "numbers and tensors are used as files store them");

class ByteReader {
 public:
  explicit ByteReader(Bytes bytes) : bytes_(bytes) {}

  size_t offset() const { return offset_; }
  Bytes rest() const { return bytes_.subspan(offset_); }

  /// The bytes of `count` items, each `width` bytes long.
  Bytes take(uint64_t count, std::string_view what, size_t width = 1) {
    // Divide: a product or a sum with `count` could wrap.
    require(count <= rest().size() / width, "the file is truncated or corrupted: {} at byte {} runs past the end", what,
            offset_);
    return bytes_.subspan(std::exchange(offset_, offset_ + count * width), count * width);
  }

  /// A little-endian number.
  template <class Number>
  Number read(std::string_view what) {
    Number value;
    std::memcpy(&value, take(sizeof value, what).data(), sizeof value);
    return value;
  }

  template <class Number>
  std::vector<Number> read_many(uint64_t count, std::string_view what) {
    ByteReader items(take(count, what, sizeof(Number)));
    std::vector<Number> values(count);
    for (Number& value : values) value = items.read<Number>(what);
    return values;
  }

  /// The text before the next line feed, which is taken too.
  std::string_view line(std::string_view what) {
    const std::string_view text = as_text(take(as_text(rest()).find('\n'), what));
    ++offset_;
    return text;
  }

 private:
  Bytes bytes_;
  size_t offset_ = 0;
};

}  // namespace torchport
