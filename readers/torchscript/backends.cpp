#include "readers/torchscript/backends.h"

#include <array>

namespace torchport::torchscript {
namespace {

struct Backend {
  std::string_view native_class;  // The start of its name, after `__torch__.torch.classes.`.
  std::string_view content;
};

constexpr auto kBackends = std::to_array<Backend>({
    {"tensorrt.", "a TensorRT engine"},
    {"neuron.", "a program compiled for AWS Neuron"},
    {"torch_blade.", "an engine compiled by TorchBlade"},
    {"__backends__.coreml", "a Core ML model"},
    {"__backends__.", "a module compiled for a backend with `to_backend`"},
});

void check(std::string_view class_name) {
  constexpr std::string_view kNative = "__torch__.torch.classes.";
  if (!class_name.starts_with(kNative)) return;
  for (const auto& [native_class, content] : kBackends)
    if (class_name.substr(kNative.size()).starts_with(native_class))
      throw Error("the file holds {}, not a PyTorch graph", content)
          .note("it is an object of class `{}`", class_name)
          .help("save the model as it was before it was compiled, and convert that");
}

}  // namespace

void refuse_compiled_backends(const Model& model) {
  for (const auto& [name, is_known] : model.pickled_globals) check(name);
  for (const auto& [name, declared] : model.classes) refuse_compiled_backends(declared);
}

void refuse_compiled_backends(const aten::Class& declared) {
  for (const aten::Class::Field& field : declared.fields) check(field.type.name);
}

}  // namespace torchport::torchscript
