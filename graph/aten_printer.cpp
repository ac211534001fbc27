// Writes the text form that aten_text.h describes.
#include <algorithm>
#include <cctype>
#include <set>

#include "graph/aten_text.h"
#include "graph/datum_text.h"

namespace torchport {
namespace {

using namespace aten;

class FunctionPrinter {
 public:
  explicit FunctionPrinter(const Function& function) : function_(function), names_(function.values.size()) {}

  std::string print() {
    std::vector<std::string> parameters;
    for (size_t i = 0; i < function_.parameters.size(); ++i)
      parameters.push_back(parameter(function_.parameters[i], function_.body.parameters[i]));
    const Type& result = function_.result_type;
    line(0, fmt::format("{}({}){}:", name_text(function_.name), join(parameters, ", "),
                        result.name.empty() ? "" : " -> " + to_text(result)));
    for (const Condition& guard : function_.guards) line(1, fmt::format("guard({})", guard));
    if (!function_.result_names.empty()) line(1, fmt::format("names({})", join(function_.result_names, ", ", quote)));
    for (const Node& node : function_.body.nodes) print(node, 1);
    line(1, "return " + operands(function_.body.results));
    return std::move(text_);
  }

 private:
  void line(size_t depth, const std::string& content) { text_ += std::string(2 * depth, ' ') + content + '\n'; }

  // A value that has no name gets a number, and one whose name is taken gets a suffix.
  std::string define(ValueId id, std::string_view wanted) {
    const bool is_named = name_text(wanted) == wanted && std::isdigit(static_cast<uint8_t>(wanted[0])) == 0;
    const std::string stem(is_named ? wanted : "");
    int& repeats = repeats_[stem];
    std::string name = is_named ? stem : std::to_string(repeats++);
    while (!taken_.insert(name).second) name = fmt::format("{}.{}", stem, ++repeats);
    std::string text = names_[static_cast<size_t>(id)] = "%" + name;
    if (const auto& recorded = function_[id].recorded) text += fmt::format(": {}", *recorded);
    else if (const auto& size = function_[id].size) text += fmt::format(": size({})", *size);
    return text;
  }

  std::string define(const std::vector<ValueId>& ids) {
    return join(ids, ", ", [&](ValueId id) { return define(id, function_[id].name); });
  }

  std::string parameter(const Parameter& declared, ValueId id) {
    std::string text = define(id, declared.name);
    if (!function_[id].recorded && !function_[id].size && !declared.type.name.empty())
      text += ": " + to_text(declared.type);
    if (declared.default_value) text += " = " + to_text(*declared.default_value);
    if (declared.example) text += " like " + to_text(*declared.example);
    return text;
  }

  std::string operands(const std::vector<Operand>& all) const {
    return join(all, ", ", [&](const Operand& operand) {
      const auto* id = std::get_if<ValueId>(&operand.source);
      const std::string value = id ? names_[static_cast<size_t>(*id)] : to_text(std::get<Datum>(operand.source));
      return operand.keyword.empty() ? value : printable(operand.keyword) + "=" + value;
    });
  }

  void print(const Node& node, size_t depth) {
    std::string text = node.results.empty() ? "" : define(node.results) + " = ";
    text += printable(node.op) + (node.overload.empty() ? "" : "." + printable(node.overload));
    text += "(" + operands(node.operands) + ")";
    if (!node.type.name.empty()) text += " as " + to_text(node.type);
    if (!node.module.empty()) text += " in " + quote(node.module);
    line(depth, text);
    for (const Block& block : node.blocks) {
      line(depth + 1, "block(" + define(block.parameters) + "):");
      for (const Node& inner : block.nodes) print(inner, depth + 2);
      line(depth + 2, "-> (" + operands(block.results) + ")");
    }
  }

  const Function& function_;
  std::vector<std::string> names_;
  std::set<std::string> taken_;
  std::map<std::string, int> repeats_;
  std::string text_;
};

std::string class_text(std::string_view name, const Class& declared) {
  std::string text = fmt::format("class {}({}):\n", name_text(name), kClassKindNames[static_cast<int>(declared.kind)]);
  const std::set trained(declared.parameters.begin(), declared.parameters.end());
  for (const auto& [field, type] : declared.fields)
    text +=
        fmt::format("  {} {}: {}\n", trained.contains(field) ? "parameter" : "field", name_text(field), to_text(type));
  for (const auto& [key, value] : declared.constants.items)
    text += fmt::format("  constant {} = {}\n", name_text(key.as<std::string_view>("a name")), to_text(value));
  return text;
}

}  // namespace

std::string to_text(const Type& type) {
  if (type.arguments.empty()) return name_text(type.name);
  return name_text(type.name) + "[" + join(type.arguments, ", ", [](const Type& part) { return to_text(part); }) + "]";
}

std::string to_text(const Function& function) { return FunctionPrinter(function).print(); }

std::string to_text(const Model& model) {
  std::vector<std::string> parts;
  if (model.operator_version) parts.push_back(fmt::format("operator_version {}\n", *model.operator_version));
  for (const auto& [name, declared] : model.classes) parts.push_back(class_text(name, declared));
  if (!model.root.is_none()) parts.push_back("root " + to_text(model.root) + "\n");
  for (const auto& [name, function] : model.functions) parts.push_back(to_text(function));
  return join(parts, "\n");
}

}  // namespace torchport
