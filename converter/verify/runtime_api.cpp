#include "converter/verify/runtime_api.h"

#include <dlfcn.h>

#include <algorithm>
#include <filesystem>

#include "converter/spelling.h"

namespace torchport::ort {
namespace {

namespace fs = std::filesystem;

constexpr uint32_t kApiVersion = 18;  // Of release 1.18.
constexpr size_t kErrorMessage = 2;

struct ApiBase {
  void* const* (*table)(uint32_t version);
  Text (*release)();
};

// An entry of `folder` whose name starts so, or an empty path.
fs::path entry_starting(const fs::path& folder, std::string_view start) {
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent))
    if (entry.path().filename().string().starts_with(start) && !entry.is_symlink()) return entry.path();
  return {};
}

// The Python package holds the library, so we look in the active environment, and in that of the program's checkout.
fs::path find_library() {
  if (const char* named = std::getenv("TORCHPORT_ONNXRUNTIME")) return named;
  std::vector<fs::path> environments;
  for (const char* variable : {"VIRTUAL_ENV", "CONDA_PREFIX"})
    if (const char* folder = std::getenv(variable)) environments.emplace_back(folder);
  std::error_code unknown;
  const fs::path checkout = fs::read_symlink("/proc/self/exe", unknown).parent_path().parent_path().parent_path();
  if (fs::exists(checkout / "scripts/setup", unknown)) environments.push_back(checkout / ".venv");
  for (const fs::path& environment : environments) {
    const fs::path python = entry_starting(environment / "lib", "python3.");
    if (python.empty()) continue;
    fs::path library = entry_starting(python / "site-packages/onnxruntime/capi", "libonnxruntime.so");
    if (!library.empty()) return library;
  }
  return "libonnxruntime.so.1";
}

void* const* load_table() {
  const fs::path path = find_library();
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = library == nullptr ? nullptr : dlsym(library, "OrtGetApiBase");
  if (entry == nullptr)
    throw Error("verifying needs ONNX Runtime, which could not be loaded")
        .note("{}", dlerror())
        .help("run `pip install onnxruntime` in an active virtual environment, or `scripts/setup python` in a checkout")
        .help("or set TORCHPORT_ONNXRUNTIME to the path of a libonnxruntime.so");
  const ApiBase* base = reinterpret_cast<const ApiBase* (*)()>(entry)();
  void* const* table = base->table(kApiVersion);
  require(table != nullptr, "verifying needs ONNX Runtime 1.{} or later, and `{}` is {}", kApiVersion, path.string(),
          base->release());
  return table;
}

}  // namespace

void* function_at(size_t place) {
  static void* const* const table = load_table();
  return table[place];
}

void check(Status* status) {
  if (status == nullptr) return;
  std::string message = trimmed(reinterpret_cast<Text (*)(Status*)>(function_at(kErrorMessage))(own(status).get()));
  std::ranges::replace(message, '\n', ' ');
  refuse("ONNX Runtime says: {}", message);
}

}  // namespace torchport::ort
