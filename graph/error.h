// How torchport says no.
//
// A diagnostic is data: the fault in lower case, notes on the circumstances, and advice. Code deep in a reader or a
// shape rule throws one with no idea of where it is; whoever knows the Python line adds it on the way up.
#pragma once

#include <fmt/core.h>

#include <exception>
#include <string>
#include <utility>
#include <vector>

namespace torchport {

/// As much of a place in the user's Python as the file recorded. Lines and columns count from 1; 0 is unknown.
struct SourceLine {
  std::string file;
  int line = 0;
  int column = 0;
  int length = 0;  // Of the expression, in bytes of `text`.
  std::string text;
};

struct Diagnostic {
  std::string message;
  SourceLine where;
  std::string module;
  std::string missing_operator;  // Set where the fault is that this operator does not convert.
  std::vector<std::string> notes;
  std::vector<std::string> help;
};

/// A refusal, with every reason that was found for it.
class Error : public std::exception {
 public:
  explicit Error(std::vector<Diagnostic> diagnostics);
  explicit Error(Diagnostic diagnostic);
  template <class... Args>
  explicit Error(fmt::format_string<Args...> format, Args&&... args)
      : Error(Diagnostic{fmt::vformat(format, fmt::make_format_args(args...))}) {}
  Error(const Error&);
  Error(Error&&) noexcept;
  Error& operator=(const Error&);
  Error& operator=(Error&&) noexcept;
  ~Error() override;

  template <class... Args>
  Error&& note(fmt::format_string<Args...> format, Args&&... args) {
    diagnostics.back().notes.push_back(fmt::vformat(format, fmt::make_format_args(args...)));
    return std::move(*this);
  }
  template <class... Args>
  Error&& help(fmt::format_string<Args...> format, Args&&... args) {
    diagnostics.back().help.push_back(fmt::vformat(format, fmt::make_format_args(args...)));
    return std::move(*this);
  }
  const char* what() const noexcept override { return diagnostics.front().message.c_str(); }

  std::vector<Diagnostic> diagnostics;  // Never empty.
};

[[noreturn]] void throw_error(fmt::string_view format, fmt::format_args args);

template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  throw_error(format, fmt::make_format_args(args...));
}

template <class... Args>
void require(bool holds, fmt::format_string<Args...> format, Args&&... args) {
  if (!holds) throw_error(format, fmt::make_format_args(args...));
}

/// A diagnostic as the terminal shows it, ending in a newline.
std::string render(const Diagnostic& diagnostic, bool colour = false);

/// Text from a model file, with control characters and broken UTF-8 spelled out so that a terminal only shows it.
std::string printable(std::string_view text);

}  // namespace torchport
