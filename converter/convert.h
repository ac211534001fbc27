// Converts one model file. This is the library's front door, and the command line is a thin layer on it.
//
//   const Summary summary = convert({.model = "net.pt", .output = "net.onnx", .inputs = {"float32[batch,3,224,224]"}});
//
// A refusal is an `Error`, which carries all of its diagnostics. It leaves no file, and an earlier output as it was.
#pragma once

#include <functional>

#include "converter/verify/verify.h"
#include "graph/error.h"

namespace torchport {

struct Model;

class Registry;

/// Values are spelled as on the command line.
struct ConvertOptions {
  std::filesystem::path model;
  std::filesystem::path output;       // By default in the current folder, and named after the model.
  std::string target;                 // By default told by the output's extension.
  std::vector<std::string> inputs;    // Each `[NAME=]DTYPE[SIZE,...]`.
  std::vector<std::string> settings;  // Each `NAME=VALUE`.
  std::string method;
  std::vector<std::string> output_names;
  std::vector<std::string> also_outputs;
  std::vector<std::string> vocabularies;  // Each `INPUT=FILE`.
  std::vector<std::string> labels;        // Each `OUTPUT=FILE`.
  std::optional<int> opset;
  bool fp16 = false;
  std::vector<std::string> kept_operators;  // Each `NS::NAME`.
  /// Adds lowerings for operators of your own, as lowering/aten/ does for PyTorch's.
  void (*define_operators)(Registry& lower) = nullptr;
  std::vector<std::filesystem::path> cases;  // An output is kept only if it passes `verify` on these.
  Tolerance tolerance;
  /// Is told, as the output is written, about what share of it is done.
  std::function<void(double)> progress;
};

struct Summary {
  struct File {
    std::filesystem::path path;
    uint64_t size = 0;
  };
  struct Port {
    std::string name;
    std::string type;  // As `float32[batch,3]`.
  };

  std::vector<File> files;  // The output, and then its companions.
  std::string contents;     // For people: "ONNX opset 17, 122 nodes".
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  std::vector<std::string> guards;  // Conditions on the inputs' sizes, outside which the output may not hold.
  std::vector<std::string> remarks;
};

/// Options that make no sense whatever the model is.
struct UsageError : Error {
  explicit UsageError(Error error) : Error(std::move(error)) {}
};

/// For a `catch (...)` block: what went wrong, be it a refusal, a lack of memory or a fault in torchport.
std::vector<Diagnostic> current_diagnostics();

Summary convert(const ConvertOptions& options);
/// The same, where the options' model has already been read.
Summary convert(const Model& model, const ConvertOptions& options);
std::string to_text(const Summary& summary);

/// The model as it was read, or as the target IR that a writer would be given.
enum class Stage : uint8_t { kAten, kIr };
std::string dump(const ConvertOptions& options, Stage stage);

}  // namespace torchport
