// Draws a graph that does not lower. Nothing is evaluated but attribute reads, which tell what each call calls.
#include <algorithm>

#include "converter/inspect/drawing.h"
#include "converter/inspect/tree.h"
#include "graph/aten_text.h"

namespace torchport {
namespace {

// Past these, a call stays one node.
constexpr size_t kMostNodesVisited = 500'000;
constexpr int kDeepest = 100;

/// What is known of a value: the node that makes it, or else what it is and the attribute that holds it.
struct Known {
  int node = kNowhere;
  std::string text;
  Datum saved;
  std::string path;
};

struct Frame {
  const aten::Function& function;
  std::map<aten::ValueId, Known> values;

  std::vector<Known> read(const std::vector<aten::Operand>& operands) {
    std::vector<Known> all;
    for (const auto& [source, keyword] : operands) {
      if (const auto* literal = std::get_if<Datum>(&source)) all.push_back({kNowhere, brief_text(*literal), *literal});
      else all.push_back(values[std::get<aten::ValueId>(source)]);
    }
    return all;
  }
};

std::string_view name_in(const std::vector<Known>& operands, size_t position) {
  const auto* name = position < operands.size() ? operands[position].saved.get_if<std::string_view>() : nullptr;
  return name != nullptr ? *name : "";
}

const Instance* object_in(const std::vector<Known>& operands) {
  const auto* object = operands.empty() ? nullptr : operands[0].saved.get_if<Instance*>();
  return object != nullptr ? *object : nullptr;
}

std::optional<Known> attribute(const std::vector<Known>& operands) {
  const Instance* object = object_in(operands);
  const auto* members = object != nullptr && object->state ? object->state->get_if<Mapping*>() : nullptr;
  const Datum* value = members != nullptr ? (*members)->find(name_in(operands, 1)) : nullptr;
  if (value == nullptr) return std::nullopt;
  const std::string path = dotted(operands[0].path, name_in(operands, 1));
  return Known{kNowhere, fmt::format("{}: {}", path, brief_text(*value)), *value, path};
}

class SavedDrawer {
 public:
  SavedDrawer(const Model& model, Sources& sources) : model_(model), sources_(sources) {}

  std::vector<Inspection::Node> run(const aten::Function& method) {
    std::vector<Known> arguments;
    if (model_.root.get_if<Instance*>()) arguments.push_back({.text = "self", .saved = model_.root});
    for (size_t i = arguments.size(); i < method.parameters.size(); ++i) {
      const std::string type = parameter_type(method, i);
      const int node = add({.op = "input", .name = std::string(method.parameters[i].name), .results = {type}}, {});
      arguments.push_back({node, type});
    }
    add({.op = "output", .name = "output"}, call(method, arguments, {}));
    return std::move(nodes_);
  }

 private:
  std::vector<Known> call(const aten::Function& function, const std::vector<Known>& arguments, const Scope& scope) {
    Frame frame{function};
    for (size_t i = 0; i < std::min(arguments.size(), function.body.parameters.size()); ++i)
      frame.values[function.body.parameters[i]] = arguments[i];
    return draw(function.body, frame, scope);
  }

  std::vector<Known> draw(const aten::Block& block, Frame& frame, const Scope& around) {
    ++depth_;
    for (const aten::Node& node : block.nodes) {
      ++visited_;
      const Scope scope = node.module.empty() ? around : around.of_module(node.module);
      const std::vector<Known> operands = frame.read(node.operands);
      if (const std::optional<Known> result = node.results.size() == 1 ? follow(node, operands, scope) : std::nullopt)
        frame.values[node.results[0]] = *result;
      else draw(node, operands, frame, scope);
    }
    --depth_;
    return frame.read(block.results);
  }

  // The result of a node that needs no place of its own in the picture.
  std::optional<Known> follow(const aten::Node& node, std::vector<Known> operands, const Scope& scope) {
    if (node.op == "prim::Constant" && !operands.empty()) return operands[0];
    if (node.op == "prim::GetAttr") return attribute(operands);
    const auto is_number = [](const Known& item) { return item.saved.get_if<int64_t>() != nullptr; };
    if (node.op == "prim::ListConstruct" && std::ranges::all_of(operands, is_number))
      return Known{.text = "[" + join(operands, ", ", std::mem_fn(&Known::text)) + "]"};

    const Instance* object = object_in(operands);
    if (node.op != "prim::CallMethod" || object == nullptr) return std::nullopt;
    const aten::Function* method = model_.find_method(object->class_name, name_in(operands, 1));
    if (method == nullptr || depth_ > kDeepest || visited_ > kMostNodesVisited) return std::nullopt;
    operands.erase(operands.begin() + 1);
    return call(*method, operands, scope.of_module(operands[0].path)).at(0);
  }

  void draw(const aten::Node& node, std::vector<Known> operands, Frame& frame, const Scope& scope) {
    Inspection::Node drawn{.op = std::string(node.op), .scope = scope.path, .source = sources_.find(node.location)};
    if (node.op == "prim::CallFunction") drawn.op = name_in(operands, 0);
    const std::vector<Known> initial = operands;
    for (size_t i = 0; i < node.blocks.size(); ++i) {
      const Scope inner = scope.of_block(i, node.blocks.size());
      if (const std::vector<aten::ValueId>& parameters = node.blocks[i].parameters; !parameters.empty())
        define(parameters, frame, add({.op = "input", .name = "each pass", .scope = inner.path}, initial));
      std::ranges::move(draw(node.blocks[i], frame, inner), std::back_inserter(operands));
    }
    define(node.results, frame, add(std::move(drawn), operands));
  }

  void define(const std::vector<aten::ValueId>& results, Frame& frame, int node) {
    for (const aten::ValueId result : results) {
      const std::optional<TensorType>& recorded = frame.function[result].recorded;
      const std::string type = recorded ? to_string(*recorded) : "";
      frame.values[result] = {node, type};
      if (!type.empty()) nodes_[node].results.push_back(type);
    }
  }

  int add(Inspection::Node node, const std::vector<Known>& operands) {
    for (const Known& operand : operands) node.operands.push_back({operand.text, operand.node});
    nodes_.push_back(std::move(node));
    return static_cast<int>(nodes_.size()) - 1;
  }

  const Model& model_;
  Sources& sources_;
  std::vector<Inspection::Node> nodes_;
  size_t visited_ = 0;
  int depth_ = 0;
};

}  // namespace

std::vector<Inspection::Node> draw_saved(const Model& model, const aten::Function& method, Sources& sources) {
  return SavedDrawer(model, sources).run(method);
}

std::string parameter_type(const aten::Function& function, size_t index) {
  if (const auto& recorded = function[function.body.parameters[index]].recorded) return to_string(*recorded);
  const aten::Type& declared = function.parameters[index].type;
  return declared.name.empty() ? "" : to_text(declared);
}

}  // namespace torchport
