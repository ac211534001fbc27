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
#include <sstream>

#include "graph/error.h"
#include "graph/scanner.h"

namespace torchport {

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
    else EXPECT_EQ(found, text) << file.path();
  }
}

}  // namespace torchport
