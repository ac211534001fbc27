// Runs goldens: small files that each hold a command, its input and what should come out.
//
//   # run: simplify
//   ...the input...
//   # expect:
//   ...the output, or the diagnostics...
//
// With TORCHPORT_UPDATE_GOLDENS set in the environment, the expectations are rewritten instead. Review the diff.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <sstream>

#include "graph/error.h"
#include "graph/scanner.h"

namespace torchport {

// C++ leaves the order of a call's arguments open, so compilers differ in the order of nodes that do not depend on each
// other. This names each numbered value after the line that defines it, and forgets the order of the lines.
inline std::multiset<std::string> without_order(const std::string& text) {
  std::multiset<std::string> lines;
  std::map<std::string, size_t> meanings;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) {
    std::string renamed;
    std::vector<std::string> defined;
    for (size_t at = 0; at < line.size();) {
      const size_t end = line[at] == '%' ? std::min(line.find_first_not_of("0123456789", at + 1), line.size()) : at + 1;
      const std::string word = line.substr(at, end - at);
      if (word.size() > 1 && !meanings.contains(word)) defined.push_back(word);
      renamed += word.size() == 1 ? word : meanings.contains(word) ? std::to_string(meanings[word]) : "%";
      at = end;
    }
    for (size_t i = 0; i < defined.size(); ++i) meanings[defined[i]] = std::hash<std::string>()(renamed) + i;
    lines.insert(renamed);
  }
  return lines;
}

/// `run` gets a scanner on the rest of the `# run:` line, and the input.
inline void check_goldens(const char* folder, const std::function<std::string(Scanner, const std::string&)>& run) {
  constexpr std::string_view kRun = "# run:";
  constexpr std::string_view kExpect = "# expect:\n";
  for (const auto& file : std::filesystem::directory_iterator(folder)) {
    const std::string text = (std::stringstream() << std::ifstream(file.path()).rdbuf()).str();
    ASSERT_TRUE(text.starts_with(kRun)) << file.path();
    const std::string command = text.substr(kRun.size(), text.find('\n') - kRun.size());
    const std::string input = text.substr(0, text.find(kExpect));
    std::string found = input + std::string(kExpect);
    try {
      found += run(Scanner(command), input);
    } catch (const Error& error) {
      for (const Diagnostic& diagnostic : error.diagnostics) found += render(diagnostic);
    }
    if (std::getenv("TORCHPORT_UPDATE_GOLDENS") != nullptr) std::ofstream(file.path()) << found;
    else EXPECT_EQ(without_order(found) == without_order(text) ? text : found, text) << file.path();
  }
}

}  // namespace torchport
