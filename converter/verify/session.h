// An ONNX model that is loaded in ONNX Runtime, with the settings that its users get by default.
#pragma once

#include "converter/verify/arrays.h"
#include "converter/verify/runtime_api.h"

namespace torchport {

class Session {
 public:
  Session(const std::filesystem::path& model, const FileFinder& find);

  const std::vector<std::string>& input_names() const { return input_names_; }
  const std::vector<std::string>& output_names() const { return output_names_; }

  /// Takes an array for each input, in order. An output that is a sequence comes as `NAME.0`, `NAME.1` and so on.
  std::vector<Array> run(const std::vector<Array>& inputs) const;

 private:
  Buffer external_data_;
  std::shared_ptr<ort::Session> session_;
  std::vector<std::string> input_names_;
  std::vector<std::string> output_names_;
};

}  // namespace torchport
