// A GoogleTest matcher that proves an export faithful.
//
//   EXPECT_THAT("net.onnx", MatchesCases({"net-1.npz", "net-2.npz"}));
//   EXPECT_THAT("net.pt", MatchesCases({"net-1.npz"}, {.atol = 1e-3}));
//   EXPECT_THAT((ConvertOptions{.model = "net.pt", .opset = 13}), MatchesCases({"net-1.npz"}));
//
// A model that is not yet ONNX is converted first, into a temporary folder.
#pragma once

#include <gmock/gmock.h>

#include <cstdlib>

#include "converter/convert.h"

namespace torchport {

class CasesMatcher {
 public:
  using is_gtest_matcher = void;

  CasesMatcher(std::vector<std::filesystem::path> cases, Tolerance tolerance)
      : cases_(std::move(cases)), tolerance_(tolerance) {}

  bool MatchAndExplain(const std::filesystem::path& model, testing::MatchResultListener* listener) const {
    return MatchAndExplain(ConvertOptions{.model = model}, listener);
  }

  bool MatchAndExplain(ConvertOptions options, testing::MatchResultListener* listener) const {
    std::string folder = testing::TempDir() + "torchport-XXXXXX";
    require(mkdtemp(folder.data()) != nullptr, "cannot make the folder `{}`", folder);
    options.output = folder + "/model.onnx";
    bool passed = false;
    try {
      const auto model = options.model.extension() == ".onnx" ? options.model : convert(options).files.front().path;
      const Verification verification = verify(model, cases_, tolerance_);
      *listener << "\n" << to_text(verification);
      passed = verification.passed();
    } catch (const Error& error) {
      for (const Diagnostic& diagnostic : error.diagnostics) *listener << "\n" << render(diagnostic);
    }
    std::filesystem::remove_all(folder);
    return passed;
  }

  void DescribeTo(std::ostream* out) const { *out << "gives the results in " << testing::PrintToString(cases_); }
  void DescribeNegationTo(std::ostream* out) const { *out << "differs from " << testing::PrintToString(cases_); }

 private:
  std::vector<std::filesystem::path> cases_;
  Tolerance tolerance_;
};

inline CasesMatcher MatchesCases(std::initializer_list<std::filesystem::path> cases, Tolerance tolerance = {}) {
  return {cases, tolerance};
}

inline void PrintTo(const ConvertOptions& options, std::ostream* out) { *out << options.model; }

}  // namespace torchport
