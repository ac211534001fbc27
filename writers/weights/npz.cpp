// A `.npz` file is a zip archive with one `.npy` file for each array.
//
// The archive is written here and not by libzip, which must seek back to fill in each entry's CRC. Ours follows the
// entry's data instead, so the weights pass through memory once, on their way to any sink.
#include <libdeflate.h>

#include <algorithm>

#include "writers/weights/weights.h"

namespace torchport {
namespace {

// A field of 32 bits with this value, or one of 16 with its low half, says that the number is in a zip64 record.
constexpr uint64_t kTooLarge = 0xffffffff;
constexpr uint64_t kTooMany = 0xffff;

class Record {
 public:
  Record& u16(uint64_t value) { return number(value, 2); }
  Record& u32(uint64_t value) { return number(value, 4); }
  Record& u64(uint64_t value) { return number(value, 8); }
  Record& text(std::string_view text) {
    bytes += text;
    return *this;
  }

  std::string bytes;

 private:
  Record& number(uint64_t value, int width) {
    for (int byte = 0; byte < width; ++byte) bytes += static_cast<char>(value >> (8 * byte));
    return *this;
  }
};

class ZipWriter {
 public:
  explicit ZipWriter(const Sink& sink) : sink_(sink) {}

  void add(const std::string& name, std::string_view header, const TensorData& data) {
    const uint64_t start = offset_;
    const uint64_t size = header.size() + data.byte_count();
    const bool is_large = size >= kTooLarge || start >= kTooLarge;
    // What the entry's own header and the directory both say.
    const auto describe = [&](uint32_t crc, const Record& zip64) {
      constexpr uint64_t kCrcFollowsAndNameIsUtf8 = 0x0808;
      constexpr uint64_t kNewYear1980 = 0x00210000;
      Record record;
      record.u16(is_large ? 45 : 20).u16(kCrcFollowsAndNameIsUtf8).u16(0).u32(kNewYear1980).u32(crc);
      record.u32(is_large ? kTooLarge : size).u32(is_large ? kTooLarge : size);
      return record.u16(name.size()).u16(zip64.bytes.size()).bytes;
    };

    const Record sizes = is_large ? Record().u16(1).u16(16).u64(size).u64(size) : Record();
    write(Record().text("PK\3\4").text(describe(0, sizes)).text(name).text(sizes.bytes).text(header));
    uint32_t crc = libdeflate_crc32(0, header.data(), header.size());
    data.stream([&](Bytes piece) {
      if (!piece.empty()) crc = libdeflate_crc32(crc, piece.data(), piece.size());
      sink_(piece);
    });
    offset_ += data.byte_count();
    Record trailer = Record().text("PK\7\10").u32(crc);
    write(is_large ? trailer.u64(size).u64(size) : trailer.u32(size).u32(size));

    const Record place = is_large ? Record().u16(1).u16(24).u64(size).u64(size).u64(start) : Record();
    directory_.text("PK\1\2").u16(45).text(describe(crc, place));
    directory_.u16(0).u16(0).u16(0).u32(0);  // No comment, the first disk, and no attributes.
    directory_.u32(is_large ? kTooLarge : start).text(name).text(place.bytes);
    ++count_;
  }

  void finish() {
    const uint64_t start = offset_;
    const uint64_t size = directory_.bytes.size();
    write(directory_);
    if (const uint64_t end = offset_; count_ >= kTooMany || end >= kTooLarge) {
      write(Record().text("PK\6\6").u64(44).u16(45).u16(45).u64(0).u64(count_).u64(count_).u64(size).u64(start));
      write(Record().text("PK\6\7").u32(0).u64(end).u32(1));
    }
    Record last = Record().text("PK\5\6").u32(0).u16(std::min(count_, kTooMany)).u16(std::min(count_, kTooMany));
    write(last.u32(std::min(size, kTooLarge)).u32(std::min(start, kTooLarge)).u16(0));
  }

 private:
  void write(const Record& record) {
    sink_(as_bytes(record.bytes));
    offset_ += record.bytes.size();
  }

  const Sink& sink_;
  Record directory_;
  uint64_t offset_ = 0;
  uint64_t count_ = 0;
};

std::string npy_header(const TensorData& data) {
  constexpr size_t kPrefixBytes = 10;
  constexpr size_t kAlignment = 64;
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 element_size(data.dtype) == 1 ? '|' : '<', code_of(data.dtype, &DTypeCodes::numpy),
                                 join(data.shape, ", "), data.rank() == 1 ? "," : "");
  text.append(-(kPrefixBytes + text.size() + 1) % kAlignment, ' ') += '\n';
  return Record().text("\x93NUMPY").u16(1).u16(text.size()).text(text).bytes;
}

// Someone may unpack the archive, so no name may lead out of its folder.
void check_stays_inside(const std::string& name) {
  const bool climbs = name.find("../") != std::string::npos || name.find("..\\") != std::string::npos;
  if (climbs || name.starts_with('/') || name.starts_with('\\'))
    throw Error("`{}` is not safe as a name in a zip archive", name).help("write a `.safetensors` file instead");
}

}  // namespace

void write_npz(std::span<const NamedTensor> tensors, const Sink& sink) {
  for (const NamedTensor& each : tensors) check_stays_inside(each.name);
  ZipWriter zip(sink);
  for (const auto& [name, tensor] : tensors) {
    const TensorData plain = in_dtype_of(&DTypeCodes::numpy, *tensor);
    zip.add(name + ".npy", npy_header(plain), plain);
  }
  zip.finish();
}

void write_npz(const Model& model, const Sink& sink) { write_npz(tensors_to_write(model), sink); }

}  // namespace torchport
