#include "readers/json.h"

#include <algorithm>

#include "graph/error.h"
#include "readers/text.h"

namespace torchport {
namespace {

constexpr int kDeepest = 256;
constexpr size_t kMostValues = 8'000'000;

}  // namespace

class Json::Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Json document() {
    Json root = value(0);
    if (next() != '\0' || at_ < text_.size()) fail("the end");
    return root;
  }

 private:
  [[noreturn]] void fail(std::string_view expected) const {
    refuse("the JSON is truncated or corrupted: expected {} at byte {}", expected, at_);
  }

  char next() {
    for (; at_ < text_.size(); ++at_)
      if (const char letter = text_[at_]; letter != ' ' && letter != '\n' && letter != '\r' && letter != '\t')
        return letter;
    return '\0';
  }

  bool take(char letter) {
    if (next() != letter) return false;
    ++at_;
    return true;
  }

  std::string_view string() {
    if (!take('"')) fail("a string");
    for (size_t end = at_; (end = text_.find('"', end)) != std::string_view::npos; ++end) {
      const size_t backslashes = end - 1 - text_.find_last_not_of('\\', end - 1);
      if (backslashes % 2 != 0) continue;
      const size_t start = std::exchange(at_, end + 1);
      return text_.substr(start, end - start);
    }
    fail("the end of a string");
  }

  std::string_view word() {
    const size_t start = std::exchange(at_, std::min(text_.find_first_of(",]} \n\r\t", at_), text_.size()));
    const std::string_view spelling = text_.substr(start, at_ - start);
    if (spelling != "true" && spelling != "false" && spelling != "null" && !number_from<double>(spelling))
      fail("a value");
    return spelling;
  }

  // Items gather on one stack, so that each container is allocated once and at its size.
  void items(Json& container, char close, int depth) {
    if (take(close)) return;
    const auto first = std::ssize(pending_);
    do {
      const std::string_view key = container.is_object() ? string() : "";
      if (container.is_object() && !take(':')) fail("`:`");
      pending_.push_back(value(depth + 1));
      pending_.back().key_ = key;
    } while (take(','));
    if (!take(close)) fail("`,` or a closing bracket");
    container.items_.assign(std::move_iterator(pending_.begin() + first), std::move_iterator(pending_.end()));
    pending_.resize(first);
  }

  Json value(int depth) {
    require(depth <= kDeepest, "the JSON is nested more than {} deep", kDeepest);
    require(++values_ <= kMostValues, "the JSON holds more than {} values", kMostValues);
    Json made;
    if (take('{')) {
      made.kind_ = Kind::kObject;
      items(made, '}', depth);
    } else if (take('[')) {
      made.kind_ = Kind::kArray;
      items(made, ']', depth);
    } else if (next() == '"') {
      made.kind_ = Kind::kString;
      made.spelling_ = string();
    } else if (const std::string_view spelling = word(); spelling != "null") {
      made.kind_ = Kind::kWord;
      made.spelling_ = spelling;
    }
    return made;
  }

  std::string_view text_;
  size_t at_ = 0;
  size_t values_ = 0;
  std::vector<Json> pending_;
};

Json Json::parse(std::string_view text) { return Parser(text).document(); }

void Json::mismatch(std::string_view wanted) const {
  refuse("{} in the JSON should be {}", key_.empty() ? "an item" : fmt::format("`{}`", key_), wanted);
}

const std::vector<Json>& Json::items() const {
  if (kind_ == Kind::kWord || is_string()) mismatch("an array or an object");
  return items_;
}

const Json& Json::at(size_t index) const {
  if (index >= items_.size()) mismatch(fmt::format("an array of more than {} items", index));
  return items_[index];
}

const Json& Json::find(std::string_view key) const {
  static const Json kMissing;
  for (const Json& member : items_)
    if (member.key_ == key) return member;
  return kMissing;
}

const Json& Json::operator[](std::string_view key) const {
  const Json& member = find(key);
  if (member.is_null()) mismatch(fmt::format("an object with `{}`", key));
  return member;
}

int64_t Json::integer() const {
  const std::optional<int64_t> value = number_from<int64_t>(spelling_);
  if (!value) mismatch("an integer of 64 bits");
  return *value;
}

double Json::number() const {
  const std::optional<double> value = number_from<double>(spelling_);
  if (!value) mismatch("a number");
  return *value;
}

std::string Json::unescape(std::string_view spelling) {
  constexpr std::string_view kLetters = "bfnrt";
  constexpr std::string_view kControls = "\b\f\n\r\t";
  const auto take_unit = [&]() -> std::optional<uint32_t> {
    const auto unit = spelling.starts_with("\\u") ? number_from<uint32_t>(spelling.substr(2, 4), 16) : std::nullopt;
    if (unit) spelling.remove_prefix(std::min<size_t>(6, spelling.size()));
    return unit;
  };
  std::string text;
  while (!spelling.empty()) {
    if (const std::optional<uint32_t> unit = take_unit()) {
      const auto low = (*unit & 0xfc00) == 0xd800 ? take_unit() : std::nullopt;  // The second half of a UTF-16 pair.
      append_utf8(text, low ? 0x10000 + ((*unit & 0x3ff) << 10 | (*low & 0x3ff)) : *unit);
    } else if (spelling[0] == '\\' && spelling.size() > 1) {
      const size_t control = kLetters.find(spelling[1]);
      text += control == std::string_view::npos ? spelling[1] : kControls[control];
      spelling.remove_prefix(2);
    } else {
      const size_t plain = std::min(spelling.find('\\', 1), spelling.size());
      text += spelling.substr(0, plain);
      spelling.remove_prefix(plain);
    }
  }
  return text;
}

}  // namespace torchport
