// JSON as PyTorch writes it.
//
// A general library will not do, for two reasons. Python writes `-Infinity` and `NaN` bare, which is not JSON. And most
// of an exported program is stack traces that nobody will read, so here a string is only a view of the file, whose
// escapes are undone on request.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torchport {

/// A value, which points into the text that was parsed. Asking for what it does not have is a refusal.
class Json {
 public:
  static Json parse(std::string_view text);

  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_string() const { return kind_ == Kind::kString; }
  bool is_array() const { return kind_ == Kind::kArray; }
  bool is_object() const { return kind_ == Kind::kObject; }

  /// An array's items or an object's members. Null has none.
  const std::vector<Json>& items() const;
  const Json& at(size_t index) const;
  const Json& operator[](std::string_view key) const;
  /// Null if there is no such member.
  const Json& find(std::string_view key) const;

  // A number may also be spelled in a string, as `"Infinity"` and protobuf's 64-bit integers are.
  int64_t integer() const;
  double number() const;
  bool is_true() const { return spelling_ == "true"; }
  std::string text() const { return unescape(spelling_); }

  // These are as the file spells them, without quotes but with any escapes.
  std::string_view spelling() const { return spelling_; }
  std::string_view key() const { return key_; }
  static std::string unescape(std::string_view spelling);

 private:
  enum class Kind : uint8_t { kNull, kWord, kString, kArray, kObject };
  class Parser;

  [[noreturn]] void mismatch(std::string_view wanted) const;

  Kind kind_ = Kind::kNull;
  std::string_view key_;
  std::string_view spelling_;
  std::vector<Json> items_;
};

}  // namespace torchport
