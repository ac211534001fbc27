#include "readers/torchscript/model_json.h"

#include <set>

#include "graph/derived_tensors.h"
#include "readers/json.h"
#include "readers/pickle/pickle.h"
#include "readers/saved_values.h"
#include "readers/torchscript/archive.h"

namespace torchport::torchscript {
namespace {

int64_t integer(const Json& message, std::string_view key) {
  return message.find(key).is_null() ? 0 : message[key].integer();
}

Ints integers(const Json& list) {
  Ints numbers;
  for (const Json& number : list.items()) numbers.push_back(number.integer());
  return numbers;
}

/// The entry that a member such as `"data": {"key": "tensors/0"}` names. Empty if there is no such member.
std::string entry_name(const Json& message, std::string_view key) {
  return message.find(key).is_null() ? "" : message[key]["key"].text();
}

DType caffe2_dtype(const std::string& name, bool is_quantized) {
  static const std::map<std::string, DType> kPlain{{"FLOAT", kFloat32}, {"DOUBLE", kFloat64}, {"FLOAT16", kFloat16},
                                                   {"INT8", kInt8},     {"UINT8", kUInt8},    {"INT16", kInt16},
                                                   {"INT32", kInt32},   {"INT64", kInt64},    {"BOOL", kBool}};
  static const std::map<std::string, DType> kQuantized{{"INT8", kQInt8}, {"UINT8", kQUInt8}, {"INT32", kQInt32}};
  const auto& known = is_quantized ? kQuantized : kPlain;
  require(known.contains(name), "tensors of type `{}` are not supported", name);
  return known.at(name);
}

const Datum& item(const std::vector<Datum>& table, int64_t index, std::string_view what) {
  require(0 <= index && index < std::ssize(table), "the archive is corrupted: it has no {} {}", what, index);
  return table[index];
}

class ModelJsonReader {
 public:
  ModelJsonReader(const ZipArchive& zip, Model& model) : zip_(zip), model_(model), code_(code_files(zip, "libs/")) {}

  void read(const Json& top) {
    for (const Json& message : top.find("tensors").items()) tensors_.emplace_back(model_.heap.make(tensor(message)));
    if (zip_.has("attributes.pkl") && zip_.storage("attributes.pkl")->size() > 0) read_attributes();
    model_.root = module(top["mainModule"]);
    add_code(std::move(code_), tensors_, model_);
  }

 private:
  TensorData tensor(const Json& message) const {
    const DType dtype = caffe2_dtype(message["dataType"].text(), message.find("isQuantized").is_true());
    TensorData elements = TensorData::strided(dtype, integers(message.find("dims")), integers(message.find("strides")),
                                              integer(message, "offset"), zip_.storage(entry_name(message, "data")));
    if (!is_quantized(dtype)) return elements;
    return quantized(elements, message["scale"].number(), integer(message, "zeroPoint"));
  }

  /// The pickle refers to tensors by their place in the table, in one of two ways.
  void read_attributes() {
    Datum all = unpickle(zip_.read("attributes.pkl"), model_);
    visit_values(all, [&](Datum& value) {
      const auto* found = value.get_if<Instance*>();
      if (found == nullptr) return;
      const Instance& object = **found;
      if (object.class_name == "torch.jit._pickle.build_tensor_from_id")
        value = item(tensors_, item(object.arguments, 0, "argument").as<int64_t>("a tensor's id"), "tensor");
      else if (object.class_name == "__main__.TensorID" && object.state)
        value = item(tensors_, object.state->as<int64_t>("a tensor's id"), "tensor");
      else if (object.class_name == "__main__.IntList" && object.state)
        value = object.state->as<Sequence*>("a list of integers");
    });
    attributes_ = all.items("`attributes.pkl`");
  }

  Datum module(const Json& message) {
    const std::string class_name = fmt::format("__torch__.module{}.Module", model_.classes.size());
    aten::Class& declared = model_.classes[class_name] = {.kind = aten::Class::Kind::kModule};
    Mapping& attributes = *model_.heap.make(Mapping());
    const auto add = [&](const Json& named, Datum value) {
      declared.fields.push_back({model_.heap.text(named["name"].text())});
      attributes.items.emplace_back(declared.fields.back().name, value);
    };
    for (const Json& parameter : message.find("parameters").items()) {
      add(parameter, item(tensors_, integer(parameter, "tensorId"), "tensor"));
      if (!parameter.find("isBuffer").is_true()) declared.parameters.push_back(declared.fields.back().name);
    }
    for (const Json& attribute : message.find("attributes").items())
      if (const int64_t id = integer(attribute, "id"); id >= 0) add(attribute, item(attributes_, id, "attribute"));
    for (const Json& submodule : message.find("submodules").items()) add(submodule, module(submodule));

    if (const std::string entry = entry_name(message, "torchscriptArena"); !entry.empty()) {
      require(code_entries_.insert(entry).second, "the archive is corrupted: two modules share `{}`", entry);
      code_.push_back(code_file(zip_, entry, class_name, entry_name(message, "torchscriptDebugArena")));
    }
    Instance object{.class_name = model_.heap.text(class_name), .state = &attributes};
    if (!message.find("getStateAttributeId").is_null())
      object.state = item(attributes_, integer(message, "getStateAttributeId"), "attribute");
    return model_.heap.make(std::move(object));
  }

  const ZipArchive& zip_;
  Model& model_;
  std::vector<CodeFile> code_;
  std::set<std::string> code_entries_;
  std::vector<Datum> tensors_;
  std::vector<Datum> attributes_;
};

}  // namespace

void read_model_json(const ModelFile& file, Model& model) {
  read_common_entries(*file.zip, model);
  const Buffer text = file.zip->read("model.json");
  ModelJsonReader(*file.zip, model).read(Json::parse(as_text(text.bytes)));
}

}  // namespace torchport::torchscript
