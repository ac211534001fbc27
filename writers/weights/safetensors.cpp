// A safetensors file is the length of a JSON header, the header, and the tensors' bytes with no gap between them.
#include "writers/weights/weights.h"

namespace torchport {
namespace {

constexpr size_t kLongestHeader = 100'000'000;  // Readers refuse more.

// Names have no control characters.
std::string json_string(std::string_view name) {
  std::string text = "\"";
  for (const char letter : name) {
    if (letter == '"' || letter == '\\') text += '\\';
    text += letter;
  }
  return text + '"';
}

}  // namespace

void write_safetensors(const Model& model, const Sink& sink) {
  // With the widest elements first, every tensor is aligned.
  std::multimap<int64_t, std::pair<std::string, TensorData>, std::greater<>> by_width;
  for (const auto& [name, tensor] : tensors_to_write(model)) {
    const TensorData data = in_dtype_of(&DTypeCodes::safetensors, *tensor);
    by_width.emplace(element_size(data.dtype), std::pair(name, data));
  }

  std::string header = R"({"__metadata__":{"format":"pt"})";  // Transformers asks for this.
  size_t offset = 0;
  for (const auto& [width, tensor] : by_width) {
    const auto& [name, data] = tensor;
    require(name != "__metadata__", "safetensors cannot hold a tensor named `__metadata__`");
    header += fmt::format(R"(,{}:{{"dtype":"{}","shape":[{}],"data_offsets":[{},{}]}})", json_string(name),
                          code_of(data.dtype, &DTypeCodes::safetensors), join(data.shape, ","), offset,
                          offset + data.byte_count());
    offset += data.byte_count();
  }
  header += '}';
  header.append(-header.size() % 8, ' ');
  require(header.size() <= kLongestHeader, "the tensors' names are too many for a safetensors header");

  const uint64_t length = header.size();
  sink({reinterpret_cast<const uint8_t*>(&length), sizeof length});
  sink(as_bytes(header));
  for (const auto& [width, tensor] : by_width) tensor.second.stream(sink);
}

}  // namespace torchport
