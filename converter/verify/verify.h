// Proves an ONNX model faithful: runs it in ONNX Runtime, and compares its results with recorded ones.
//
// A case is a `.npz` file of inputs and outputs, under the model's own names or as `input_0`, `output_0` and so on.
// Cases run in order, and a model's state is carried from each to the next.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace torchport {

/// A float passes within `atol + rtol * |recorded|`, by default as suits its dtype. Any other element must be equal.
struct Tolerance {
  std::optional<double> rtol;
  std::optional<double> atol;
};

/// One output in one case.
struct Comparison {
  std::filesystem::path case_file;
  std::string output;
  bool passed = false;
  double absolute_error = 0;  // The largest, as is the next.
  double relative_error = 0;
  int64_t differing = 0;
  int64_t elements = 0;
  std::vector<int64_t> worst_at;
  std::string actual;  // The worst element, or the output's type where that is wrong. Empty if nothing differs at all.
  std::string expected;
};

struct Verification {
  std::vector<Comparison> comparisons;  // Never empty.

  bool passed() const;
};

/// Says where the file of a given name can be read, or gives an empty path if there is none.
using FileFinder = std::function<std::filesystem::path(const std::filesystem::path& name)>;
std::filesystem::path find_on_disk(const std::filesystem::path& name);

/// A mismatch is a result. A model that does not run, or a case that does not fit it, is an `Error`.
Verification verify(const std::filesystem::path& model, const std::vector<std::filesystem::path>& cases,
                    const Tolerance& tolerance = {}, const FileFinder& find = find_on_disk);

/// A table with a row for each comparison, and a last line that sums them up.
std::string to_text(const Verification& verification);
/// As `[0,3] is 0.25, not 0.5`.
std::string worst_difference(const Comparison& comparison);

}  // namespace torchport
