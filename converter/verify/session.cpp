#include "converter/verify/session.h"

#include <cstring>

#include "readers/mapped_file.h"
#include "writers/onnx/forms.h"

namespace torchport {
namespace {

using ort::get;
using ort::own;

ort::Env* environment() {
  static ort::Env* const shared = [] {
    constexpr int kOnlyFatal = 4;
    ort::Env* made = get(ort::create_env, kOnlyFatal, "torchport");
    ort::disable_telemetry(made);
    return made;
  }();
  return shared;
}

ort::Allocator* allocator() { return get(ort::default_allocator); }

std::vector<std::string> names_of(ort::Session* session, decltype(ort::input_count) count,
                                  decltype(ort::input_name) name) {
  std::vector<std::string> names(get(count, session));
  for (size_t i = 0; i < names.size(); ++i) {
    char* text = get(name, session, i, allocator());
    names[i] = text;
    ort::deallocate(allocator(), text);
  }
  return names;
}

std::vector<ort::Text> pointers_to(const std::vector<std::string>& texts) {
  std::vector<ort::Text> pointers;
  for (const std::string& text : texts) pointers.push_back(text.c_str());
  return pointers;
}

DType dtype_of(ort::TensorInfo* info) { return onnx::dtype_numbered(get(ort::element_type, info)); }

std::shared_ptr<ort::Value> to_runtime(const Array& array) {
  const TensorData& data = array.data;
  const auto type = static_cast<int>(onnx::data_type(data.dtype));
  auto value = own(get(ort::create_tensor, allocator(), data.shape.data(), data.shape.size(), type));
  if (data.dtype == kString) ort::fill_texts(value.get(), pointers_to(array.texts).data(), array.texts.size());
  else if (data.numel() > 0)
    std::memcpy(get(ort::tensor_bytes, value.get()), data.load().bytes.data(), data.byte_count());
  return value;
}

std::vector<std::string> texts_in(ort::Value* value, size_t count) {
  std::string joined(get(ort::texts_length, value), '\0');
  std::vector<size_t> starts(count + 1, joined.size());
  ort::copy_texts(value, joined.data(), joined.size(), starts.data(), count);
  std::vector<std::string> texts;
  for (size_t i = 0; i < count; ++i) texts.push_back(joined.substr(starts[i], starts[i + 1] - starts[i]));
  return texts;
}

Array from_runtime(std::string name, const std::shared_ptr<ort::Value>& value) {
  const auto info = own(get(ort::tensor_info, value.get()));
  TensorData data{dtype_of(info.get()), Ints(get(ort::rank, info.get()))};
  ort::copy_shape(info.get(), data.shape.data(), data.shape.size());
  if (data.dtype == kString) return {std::move(name), data, texts_in(value.get(), data.numel())};
  const Bytes bytes(static_cast<const uint8_t*>(get(ort::tensor_bytes, value.get())), data.byte_count());
  return {std::move(name), TensorData::contiguous(data.dtype, data.shape, storage_of({bytes, value}))};
}

}  // namespace

Session::Session(const std::filesystem::path& model, const FileFinder& find) {
  const auto options = own(get(ort::create_options));
  // The runtime would look for the weights by name, which those of an unfinished output do not have yet.
  const std::filesystem::path data = std::filesystem::path(model).replace_extension(".onnx.data");
  if (const std::filesystem::path found = find(data); !found.empty()) {
    external_data_ = map_file(found);
    const std::string file_name = data.filename();
    ort::Text name = file_name.c_str();
    ort::Text content = as_text(external_data_.bytes).data();
    size_t size = external_data_.bytes.size();
    ort::add_files_in_memory(options.get(), &name, &content, &size, 1);
  }
  try {
    session_ = own(get(ort::create_session, environment(), find(model).c_str(), options.get()));
  } catch (Error& error) {
    throw error.note("while loading `{}` as an ONNX model", model.string());
  }
  input_names_ = names_of(session_.get(), ort::input_count, ort::input_name);
  output_names_ = names_of(session_.get(), ort::output_count, ort::output_name);
}

std::vector<Array> Session::run(const std::vector<Array>& inputs) const {
  std::vector<std::shared_ptr<ort::Value>> owners;
  std::vector<ort::Value*> given;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const auto type = own(get(ort::input_type, session_.get(), i));
    ort::TensorInfo* declared = get(ort::as_tensor_info, type.get());
    require(declared != nullptr, "the input `{}` is not a tensor", input_names_[i]);
    const Array input = as_model_has_it(inputs[i], dtype_of(declared));
    require(input.data.dtype == dtype_of(declared), "the input `{}` takes {}, but `{}` is {}", input_names_[i],
            dtype_of(declared), input.name, input.data.dtype);
    given.push_back(owners.emplace_back(to_runtime(input)).get());
  }
  std::vector<ort::Value*> made(output_names_.size());
  ort::run(session_.get(), nullptr, pointers_to(input_names_).data(), given.data(), given.size(),
           pointers_to(output_names_).data(), made.size(), made.data());
  owners.clear();
  for (ort::Value* value : made) owners.push_back(own(value));

  std::vector<Array> outputs;
  for (size_t i = 0; i < made.size(); ++i) {
    if (get(ort::is_tensor, made[i]) != 0) {
      outputs.push_back(from_runtime(output_names_[i], owners[i]));
      continue;
    }
    for (int k = 0; std::cmp_less(k, get(ort::item_count, made[i])); ++k)
      outputs.push_back(
          from_runtime(fmt::format("{}.{}", output_names_[i], k), own(get(ort::item, made[i], k, allocator()))));
  }
  return outputs;
}

}  // namespace torchport
