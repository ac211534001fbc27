// Splits TorchScript source into tokens.
//
// As in Python, indentation becomes tokens of its own, and line breaks inside brackets do not count. The source was
// printed by PyTorch and has no infix arithmetic, so a sign is simply the start of a number.
#pragma once

#include "graph/error.h"

namespace torchport::torchscript {

/// A file of TorchScript. A position is an offset in its text.
struct Source {
  std::string_view name;
  std::string_view text;

  SourceLine line_at(uint32_t position) const;
  [[noreturn]] void fail(uint32_t position, std::string message) const;
};

struct Token {
  enum class Kind : uint8_t { kName, kNumber, kString, kSymbol, kNewline, kIndent, kDedent, kEnd };

  Kind kind;
  uint32_t position;
  std::string_view text;  // A string's has its quotes and escapes.
};

/// The tokens of a file, closed by a dedent for each open block and then by `kEnd`.
std::vector<Token> tokenize(const Source& source);

/// The bytes that a string token stands for, without its quotes.
std::string unescape(std::string_view text);

}  // namespace torchport::torchscript
