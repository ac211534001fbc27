#include "graph/weights.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

namespace torchport {
namespace {

// Containers that share their items can have exponentially many paths.
constexpr size_t kMostTensors = 1'000'000;
constexpr size_t kMostSteps = 64'000'000;
constexpr size_t kLongestName = 1024;
constexpr size_t kMostNameBytes = 64'000'000;
constexpr int kDeepestWeight = 500;

// The address of a value that is or may hold a tensor, else null.
const void* identity(const Datum& value) {
  return std::visit(
      [](const auto& held) -> const void* {
        if constexpr (std::is_pointer_v<std::decay_t<decltype(held)>>) return held;
        else return nullptr;
      },
      value);
}

std::string key_text(const Datum& key, size_t position) {
  if (const auto* text = key.get_if<std::string_view>()) return std::string(text->substr(0, kLongestName + 1));
  if (const auto* bytes = key.get_if<Bytes>()) return key_text(as_text(*bytes), position);
  return key.get_if<int64_t>() ? std::to_string(*key.get_if<int64_t>()) : std::to_string(position);
}

class Collector {
 public:
  std::vector<NamedTensor> collect(const Model& model) {
    visit(model.root, "");
    for (const auto& [name, function] : model.functions) visit_constants(function.body);
    return std::move(found_);
  }

 private:
  void visit_constants(const aten::Block& block) {
    for (const aten::Node& node : block.nodes) {
      for (const aten::Operand& operand : node.operands) visit_constant(operand);
      for (const aten::Block& inner : node.blocks) visit_constants(inner);
    }
    for (const aten::Operand& result : block.results) visit_constant(result);
  }

  void visit_constant(const aten::Operand& operand) {
    const auto* value = std::get_if<Datum>(&operand.source);
    if (value == nullptr || identity(*value) == nullptr || !constants_.insert(identity(*value)).second) return;
    const size_t before = found_.size();
    visit(*value, fmt::format("constants.{}", constant_count_));
    if (found_.size() > before) ++constant_count_;
  }

  void count_steps(size_t count) {
    steps_ += count;
    require(steps_ <= kMostSteps, "the file's containers have more than {} paths through them", kMostSteps);
  }

  void visit(const Datum& value, const std::string& path) {
    if (const auto* tensor = value.get_if<const TensorData*>()) return add(*tensor, path);
    const void* container = identity(value);
    if (container == nullptr || !closed_.insert(container).second) return;
    require(++depth_ <= kDeepestWeight, "the file's containers are nested more than {} deep", kDeepestWeight);
    const size_t before = found_.size();
    if (const auto* sequence = value.get_if<Sequence*>()) visit_items((*sequence)->items, path);
    if (const auto* mapping = value.get_if<Mapping*>()) visit_mapping(**mapping, path);
    if (const auto* object = value.get_if<Instance*>()) visit_object(**object, path);
    if (found_.size() > before) closed_.erase(container);
    --depth_;
  }

  void visit_item(const Datum& key, size_t position, const Datum& value, const std::string& path) {
    count_steps(1);
    if (identity(value) == nullptr || closed_.contains(identity(value))) return;
    visit(value, (path + (path.empty() ? "" : ".") + key_text(key, position)).substr(0, kLongestName + 1));
  }

  void visit_items(const std::vector<Datum>& items, const std::string& path) {
    for (size_t position = 0; position < items.size(); ++position) visit_item(None(), position, items[position], path);
  }

  void visit_mapping(const Mapping& mapping, const std::string& path) {
    count_steps(mapping.items.size());
    if (mapping.find("_parameters") != nullptr && mapping.find("_modules") != nullptr)
      return visit_module(mapping, path);
    for (size_t position = 0; const auto& [key, value] : mapping.items) visit_item(key, position++, value, path);
  }

  void visit_module(const Mapping& attributes, const std::string& path) {
    std::unordered_set<std::string> left_out;
    if (const Datum* names = attributes.find("_non_persistent_buffers_set")) {
      count_steps(names->items("a module's buffers").size());
      for (const Datum& name : names->items("a module's buffers")) left_out.insert(key_text(name, 0));
    }
    for (const char* group : {"_parameters", "_buffers", "_modules"})
      if (const Datum* members = attributes.find(group))
        for (const auto& [name, value] : members->as<Mapping*>("a module's members")->items)
          visit_item(name, 0, left_out.contains(key_text(name, 0)) ? Datum() : value, path);
    constexpr std::string_view kPacked = "_packed_params";  // A quantized layer's weights.
    if (const Datum* packed = attributes.find(kPacked)) visit_item(kPacked, 0, *packed, path);
  }

  // An object that wraps one list or dict, as their subclasses do, is named as that would be.
  void visit_object(const Instance& object, const std::string& path) {
    const auto is_data = [](const Datum& value) { return identity(value) != nullptr && !value.get_if<Instance*>(); };
    const auto wrapped = std::ranges::find_if(object.arguments, is_data);
    const bool is_wrapper =
        std::ranges::count_if(object.arguments, is_data) == 1 && !wrapped->get_if<const TensorData*>();
    for (size_t position = 0; const Datum& argument : object.arguments) {
      if (is_wrapper && &argument == &*wrapped) visit(argument, path);
      else visit_item(None(), position, argument, path);
      ++position;
    }
    if (object.state) visit(*object.state, path);
  }

  void add(const TensorData* tensor, const std::string& path) {
    require(found_.size() < kMostTensors, "the file has more than {} tensors", kMostTensors);
    require(path.size() <= kLongestName, "a tensor's name is longer than {} bytes", kLongestName);
    name_bytes_ += path.size();
    require(name_bytes_ <= kMostNameBytes, "the tensors' names take more than {} bytes", kMostNameBytes);
    const std::string wanted = path.empty() ? "tensor" : printable(path);
    std::string name = wanted;
    while (!repeats_.emplace(name, 1).second) name = fmt::format("{}~{}", wanted, ++repeats_[wanted]);
    found_.push_back({std::move(name), tensor});
  }

  std::vector<NamedTensor> found_;
  std::unordered_map<std::string, int> repeats_;
  std::unordered_set<const void*> closed_;  // Containers that are being visited, or that held no tensor.
  std::unordered_set<const void*> constants_;
  int constant_count_ = 0;
  size_t steps_ = 0;
  size_t name_bytes_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<NamedTensor> named_tensors(const Model& model) { return Collector().collect(model); }

}  // namespace torchport
