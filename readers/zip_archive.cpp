#include "readers/zip_archive.h"

#include <libdeflate.h>
#include <zip.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>

#include "readers/byte_reader.h"
#include "readers/mapped_file.h"

namespace torchport {
namespace {

constexpr uint64_t kMostInflatedBytes = uint64_t{16} << 30;
constexpr uint64_t kMostInflatedBytesToParse = 512 << 20;
constexpr uint64_t kBestDeflateRatio = 1032;

Error damaged(const std::string& fault) {
  return Error("the file is {}", fault).help("download or copy it again, and compare its size with the original's");
}

std::string with_slashes(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return path;
}

// Whether an entry is a folder, or something that a desktop left in one.
bool is_litter(const zip_stat_t& entry) {
  const std::string path = "/" + with_slashes(entry.name);
  return path.ends_with('/') || path.starts_with("/__MACOSX/") || path.ends_with("/.DS_Store");
}

std::string common_folder(const std::vector<zip_stat_t>& entries) {
  std::string common = entries.empty() ? "" : with_slashes(entries[0].name);
  for (const zip_stat_t& entry : entries) {
    const std::string path = with_slashes(entry.name);
    common.erase(std::ranges::mismatch(common, path).in1, common.end());
  }
  return common.substr(0, common.rfind('/') + 1);
}

}  // namespace

// libzip's list of the entries. It has no call for where an entry's data starts, so we serve its reads and watch.
class ZipDirectory {
 public:
  explicit ZipDirectory(Buffer file) : file_(std::move(file)) {
    zip_source_t* source = zip_source_function_create(serve, this, &error_);
    zip_.reset(zip_open_from_source(source, ZIP_RDONLY, &error_));
    if (zip_ != nullptr) return;
    zip_source_free(source);
    if (zip_error_code_zip(&error_) == ZIP_ER_NOZIP) throw damaged("truncated: its zip directory is missing");
    throw damaged("corrupted: its zip directory cannot be read");
  }

  const Buffer& file() const { return file_; }

  std::vector<zip_stat_t> list() const {
    std::vector<zip_stat_t> entries(zip_get_num_entries(zip_.get(), 0));
    for (size_t index = 0; index < entries.size(); ++index)
      if (zip_stat_index(zip_.get(), index, ZIP_FL_ENC_RAW, &entries[index]) != 0)
        throw damaged("corrupted: its zip directory cannot be read");
    return entries;
  }

  /// The entry's bytes as they are in the file.
  Bytes locate(const zip_stat_t& entry) {
    if (entry.comp_size == 0) return {};
    const std::scoped_lock lock(mutex_);
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> opened(
        zip_fopen_index(zip_.get(), entry.index, ZIP_FL_COMPRESSED), zip_fclose);
    if (uint8_t first = 0; opened == nullptr || zip_fread(opened.get(), &first, 1) != 1)
      throw damaged(fmt::format("corrupted: entry `{}` cannot be found", entry.name));
    return ByteReader(file_.bytes.subspan(position_ - 1)).take(entry.comp_size, entry.name);
  }

 private:
  static zip_int64_t serve(void* directory, void* data, zip_uint64_t length, zip_source_cmd_t command) {
    ZipDirectory& self = *static_cast<ZipDirectory*>(directory);
    const Bytes all = self.file_.bytes;
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_SEEKABLE;
      case ZIP_SOURCE_TELL: return self.position_;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&self.error_, data, length);
      case ZIP_SOURCE_STAT:
        *static_cast<zip_stat_t*>(data) = {.valid = ZIP_STAT_SIZE, .size = all.size()};
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_SEEK: {
        const zip_int64_t target = zip_source_seek_compute_offset(self.position_, all.size(), data, length, nullptr);
        if (target < 0) return -1;
        self.position_ = target;
        return 0;
      }
      case ZIP_SOURCE_READ: {
        const Bytes part = all.subspan(self.position_, std::min<size_t>(length, all.size() - self.position_));
        std::ranges::copy(part, static_cast<uint8_t*>(data));
        self.position_ += std::ssize(part);
        return std::ssize(part);
      }
      default: return 0;
    }
  }

  Buffer file_;
  std::mutex mutex_;
  int64_t position_ = 0;
  zip_error_t error_{};
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, zip_discard};
};

struct ZipArchive::Contents {
  ZipDirectory directory;
  std::string root;
  std::deque<Member> members;
  std::map<std::string_view, const Member*> by_name;
  std::atomic<uint64_t> inflated_to_parse = 0;

  // The last entry to be inflated is kept, since the next tensor is often another view of it.
  std::mutex inflating;
  const Member* inflated_member = nullptr;
  Buffer inflated;

  explicit Contents(Buffer file) : directory(std::move(file)) {}
};

class ZipArchive::Member : public Storage {
 public:
  Member(Contents& archive, const zip_stat_t& entry)
      : Storage(entry.size),
        archive_(archive),
        entry_(entry),
        name_(with_slashes(entry.name).substr(archive.root.size())),
        is_checked_(entry.crc == 0) {  // PyTorch can be told to leave CRCs out.
    if (entry.encryption_method != ZIP_EM_NONE || (is_compressed() && entry.comp_method != ZIP_CM_DEFLATE))
      throw Error("entry `{}` is encrypted, or compressed otherwise than by deflate", name_)
          .help("unpack the archive and zip it again with the default settings");
    if (is_compressed() ? size() / kBestDeflateRatio > entry.comp_size : size() != entry.comp_size)
      throw damaged(fmt::format("corrupted: entry `{}` has an impossible size", name_));
    require(inflated_size() <= kMostInflatedBytes, "entry `{}` inflates to more than {} GiB", name_,
            kMostInflatedBytes >> 30);
  }

  std::string_view name() const { return name_; }
  Model::Entry describe() const { return {name_, size(), entry_.comp_size, is_compressed()}; }
  size_t inflated_size() const { return is_compressed() ? size() : 0; }

  Buffer load() const override {
    Buffer all = content();
    if (!is_checked_) stream_checked(all, [](Bytes) {});
    return all;
  }

  void stream(const Sink& sink) const override { stream_checked(content(), sink); }

 private:
  bool is_compressed() const { return entry_.comp_method != ZIP_CM_STORE; }

  Bytes located() const {
    if (start_ == nullptr) start_ = archive_.directory.locate(entry_).data();
    return {start_.load(), entry_.comp_size};
  }

  Buffer content() const {
    Buffer stored = window(archive_.directory.file(), located());
    if (!is_compressed() || size() == 0) return {stored.bytes.first(size()), stored.owner};
    const std::scoped_lock lock(archive_.inflating);
    if (archive_.inflated_member != this) {
      archive_.inflated = inflate(stored.bytes);
      archive_.inflated_member = this;
    }
    return archive_.inflated;
  }

  Buffer inflate(Bytes deflated) const {
    const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> decompressor(
        libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
    const std::shared_ptr<uint8_t[]> memory = std::make_unique_for_overwrite<uint8_t[]>(size());
    if (libdeflate_deflate_decompress(decompressor.get(), deflated.data(), deflated.size(), memory.get(), size(),
                                      nullptr) != LIBDEFLATE_SUCCESS)
      throw damaged(fmt::format("corrupted: entry `{}` does not inflate", name_));
    return {{memory.get(), size()}, memory};
  }

  void stream_checked(const Buffer& all, const Sink& sink) const {
    if (is_checked_) return stream_windows(all, all.bytes, sink);
    uint32_t crc = 0;
    stream_windows(all, all.bytes, [&](Bytes piece) {
      crc = libdeflate_crc32(crc, piece.data(), piece.size());
      sink(piece);
    });
    if (crc != entry_.crc) throw damaged(fmt::format("corrupted: entry `{}` fails its CRC check", name_));
    is_checked_ = true;
  }

  Contents& archive_;
  zip_stat_t entry_;
  std::string name_;
  mutable std::atomic<bool> is_checked_;
  mutable std::atomic<const uint8_t*> start_ = nullptr;
};

ZipArchive::ZipArchive(Buffer file) : contents_(std::make_shared<Contents>(std::move(file))) {
  std::vector<zip_stat_t> entries = contents_->directory.list();
  std::erase_if(entries, is_litter);
  contents_->root = common_folder(entries);
  // Entries that overlap could make a small file hold any amount.
  uint64_t room = contents_->directory.file().bytes.size();
  for (const zip_stat_t& entry : entries) {
    if (entry.comp_size > room) throw damaged("corrupted: its entries are larger than it is");
    room -= entry.comp_size;
    const Member& member = contents_->members.emplace_back(*contents_, entry);
    contents_->by_name[member.name()] = &member;
  }
}

const std::string& ZipArchive::root() const { return contents_->root; }

std::vector<Model::Entry> ZipArchive::entries() const {
  std::vector<Model::Entry> entries;
  for (const Member& member : contents_->members)
    entries.emplace_back(member.describe()).content = {contents_, &member};
  return entries;
}

std::vector<std::string_view> ZipArchive::names(std::string_view prefix) const {
  std::vector<std::string_view> names;
  const auto& all = contents_->by_name;
  for (auto next = all.lower_bound(prefix); next != all.end() && next->first.starts_with(prefix); ++next)
    names.push_back(next->first);
  return names;
}

bool ZipArchive::has(std::string_view name) const { return contents_->by_name.contains(name); }

std::shared_ptr<const Storage> ZipArchive::storage(std::string_view name) const {
  if (!has(name)) throw damaged(fmt::format("incomplete: entry `{}` is missing", name));
  return {contents_, contents_->by_name.at(name)};
}

Buffer ZipArchive::read(std::string_view name) const {
  const auto member = std::static_pointer_cast<const Member>(storage(name));
  require((contents_->inflated_to_parse += member->inflated_size()) <= kMostInflatedBytesToParse,
          "the archive's code and pickles inflate to more than {} MiB", kMostInflatedBytesToParse >> 20);
  return member->load();
}

std::string ZipArchive::read_word(std::string_view name) const {
  if (!has(name)) return "";
  const std::string text(as_text(read(name).bytes));
  return text.substr(0, text.find_last_not_of(" \r\n") + 1);
}

std::vector<Model::Extra> ZipArchive::extras(std::string_view folder) const {
  std::vector<Model::Extra> extras;
  for (const std::string_view name : names(folder))
    extras.push_back({std::string(name.substr(folder.size())), storage(name)});
  return extras;
}

}  // namespace torchport
