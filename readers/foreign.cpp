#include "readers/foreign.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "readers/text.h"

namespace torchport {
namespace {

constexpr auto kDownloadAgain = "download or copy it again";
constexpr auto kUseSource = "convert the PyTorch model that it was made from";
constexpr auto kUseProgram = "save the program with `torch.export.save` before it is compiled, and convert that";
constexpr auto kUnpack = "unpack it, and convert the model file inside";

// The start of the file, in lower case.
std::string opening(const ModelFile& file) {
  std::string text(file.text().substr(0, 512));
  for (char& letter : text) letter = static_cast<char>(std::tolower(static_cast<uint8_t>(letter)));
  return text;
}

bool is_html(const ModelFile& file) {
  const std::string text = opening(file);
  return text.starts_with('<') && (contains(text, "<!doctype html") || contains(text, "<html"));
}

// A protobuf has no magic. This one starts with a small IR version, and goes on with a later field.
bool is_onnx(const ModelFile& file) {
  const Bytes bytes = file.content.bytes;
  return bytes.size() > 2 && bytes[0] == 0x08 && bytes[1] < 32 &&
         contains("\x12\x1a\x22\x28\x32\x3a\x42", as_text(bytes.subspan(2, 1)));
}

bool is_blank(const ModelFile& file) {
  return std::ranges::all_of(opening(file), [](char letter) { return letter == '\0'; });
}

struct Foreign {
  std::string_view is;
  bool (*matches)(const ModelFile&);
  std::string_view help;
};

constexpr auto kForeign = std::to_array<Foreign>({
    {"empty", [](auto& file) { return file.text().empty(); }, kDownloadAgain},
    {"a Git LFS pointer, not the model itself", [](auto& file) { return file.text().starts_with("version https://"); },
     "run `git lfs pull` in its repository"},
    {"an HTML page, not a model", is_html, "download the file itself, with the page's \"raw\" or \"download\" link"},
    {"an AOTInductor package, which holds compiled code and no graph",
     [](auto& file) { return file.zip && !file.zip->names("data/aotinductor/").empty(); }, kUseProgram},
    {"an ExecuTorch program, which is compiled for that runtime", [](auto& file) { return file.has_at(4, "ET1"); },
     kUseProgram},
    {"a TensorRT engine, which is compiled for one GPU",
     [](auto& file) { return file.has_at(0, "ftrt") || file.has_at(0, "ptrt"); }, kUseSource},
    {"a compiled library, not a saved model", [](auto& file) { return file.has_at(0, "\177ELF"); }, kUseProgram},
    {"a TensorFlow Lite model", [](auto& file) { return file.has_at(4, "TFL3"); }, kUseSource},
    {"a GGUF model, as llama.cpp uses", [](auto& file) { return file.has_at(0, "GGUF"); }, kUseSource},
    {"an HDF5 file, as Keras writes", [](auto& file) { return file.has_at(0, "\x89HDF"); },
     "use a converter for Keras"},
    {"a Keras model", [](auto& file) { return file.has_entry("model.weights.h5"); }, "use a converter for Keras"},
    {"an ONNX model already", is_onnx, "give the PyTorch file as the input, and the ONNX file after `-o`"},
    {"compressed with gzip", [](auto& file) { return file.has_at(0, "\x1f\x8b"); }, kUnpack},
    {"compressed with bzip2", [](auto& file) { return file.has_at(0, "BZh"); }, kUnpack},
    {"compressed with xz", [](auto& file) { return file.has_at(1, "7zXZ"); }, kUnpack},
    {"compressed with Zstandard", [](auto& file) { return file.has_at(0, "\x28\xb5\x2f\xfd"); }, kUnpack},
    {"a tar archive, not a model", [](auto& file) { return file.has_at(257, "ustar"); }, kUnpack},
    {"a zip archive, but not a model", [](auto& file) { return file.zip.has_value(); }, kUnpack},
    {"corrupted: it starts with nothing but zeros", is_blank, kDownloadAgain},
});

}  // namespace

void refuse_foreign(const ModelFile& file) {
  for (const Foreign& kind : kForeign)
    if (kind.matches(file)) throw Error("the file is {}", kind.is).help("{}", kind.help);
  throw Error("the file is not a PyTorch model")
      .note("it starts with `{}`", printable(as_text(file.content.bytes).substr(0, 16)))
      .help("give a file that `torch.export.save`, `torch.jit.save` or `torch.save` wrote");
}

}  // namespace torchport
