// Says what a model file is and holds, without converting it.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace torchport {

struct Inspection {
  std::string format;
  std::string version;
  std::vector<std::string> methods;  // Their signatures, as the file declares them.
  size_t tensor_count = 0;
};

Inspection inspect(const std::filesystem::path& path);
std::string to_text(const Inspection& inspection);

}  // namespace torchport
