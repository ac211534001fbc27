#include "readers/exported/graph_reader.h"

#include <algorithm>
#include <array>

#include "readers/exported/control_flow.h"

namespace torchport::exported {
namespace {

using aten::Operand;
using std::string_view;

// Python's functions on symbolic numbers, and TorchScript's names for them.
constexpr auto kPythonOperators = std::to_array<std::pair<string_view, string_view>>({
    {"_operator.add", "aten::add"},
    {"_operator.sub", "aten::sub"},
    {"_operator.mul", "aten::mul"},
    {"_operator.truediv", "aten::div"},
    {"_operator.floordiv", "aten::floordiv"},
    {"_operator.mod", "aten::remainder"},
    {"_operator.pow", "aten::pow"},
    {"_operator.neg", "aten::neg"},
    {"_operator.pos", "prim::unchecked_cast"},
    {"_operator.abs", "prim::abs"},
    {"_operator.eq", "aten::eq"},
    {"_operator.ne", "aten::ne"},
    {"_operator.lt", "aten::lt"},
    {"_operator.le", "aten::le"},
    {"_operator.gt", "aten::gt"},
    {"_operator.ge", "aten::ge"},
    {"_operator.and_", "aten::__and__"},
    {"_operator.or_", "aten::__or__"},
    {"_operator.xor", "aten::__xor__"},
    {"_operator.not_", "aten::__not__"},
    {"_operator.lshift", "aten::__lshift__"},
    {"_operator.rshift", "aten::__rshift__"},
    {"_operator.getitem", "aten::__getitem__"},
    {"torch.sym_not", "aten::__not__"},
    {"torch.sym_min", "prim::min"},
    {"torch.sym_max", "prim::max"},
    {"torch.sym_sum", "aten::sum"},
    {"torch.sym_float", "aten::Float"},
    {"torch.sym_int", "aten::Int"},
    {"torch.sym_sqrt", "aten::sqrt"},
    {"torch._sym_sqrt", "aten::sqrt"},
    {"math.sqrt", "aten::sqrt"},
    {"math.trunc", "aten::Int"},
    {"math.floor", "aten::floor"},
    {"math.ceil", "aten::ceil"},
    {"builtins.round", "aten::round"},
});

constexpr string_view kOperatorPrefix = "torch.ops.";

// `torch.ops.aten.mul.Tensor` is the overload `Tensor` of `aten::mul`.
aten::Node node_for(string_view target, Heap& heap) {
  if (!target.starts_with(kOperatorPrefix)) {
    for (const auto& [python, script] : kPythonOperators)
      if (python == target) return {.op = script};
    return {.op = heap.text(fmt::format("python::{}", target))};
  }
  target.remove_prefix(kOperatorPrefix.size());
  const size_t first_dot = target.find('.');
  const size_t second_dot = target.find('.', first_dot + 1);
  const string_view name = target.substr(0, second_dot).substr(first_dot + 1);
  const string_view overload = second_dot == string_view::npos ? "" : target.substr(second_dot + 1);
  return {heap.text(fmt::format("{}::{}", target.substr(0, first_dot), name)), overload == "default" ? "" : overload};
}

bool is_list(const Variant& argument) { return argument.value.is_array() && argument.tag != "as_none"; }

// A list's items, or else the argument itself.
std::vector<Variant> items_of(const Variant& argument) {
  if (!is_list(argument)) return {argument};
  const string_view tag = argument.tag == "as_nested_tensors" ? "as_tensors"
                          : argument.tag == "as_int_lists"    ? "as_ints"
                          : argument.tag == "as_float_lists"  ? "as_floats"
                                                              : argument.tag.substr(0, argument.tag.size() - 1);
  std::vector<Variant> items;
  for (const Json& item : argument.value.items()) items.push_back({tag, item});
  return items;
}

// Whether an argument is itself a union, of a name and a constant.
bool is_either(const Variant& argument) {
  return argument.tag.starts_with("as_sym_") || argument.tag == "as_optional_tensor";
}

std::unordered_map<string_view, const Json*> index_of(const Json& object) {
  std::unordered_map<string_view, const Json*> index;
  for (const Json& member : object.items()) index.emplace(member.key(), &member);
  return index;
}

aten::Function& add_function(const std::string& name, Model& model) {
  const auto [place, is_new] = model.functions.emplace(name, aten::Function{name});
  require(is_new, "the archive has two graphs named `{}`", name);
  return place->second;
}

}  // namespace

string_view name_of(const Variant& argument) {
  if (is_either(argument)) return name_of(Variant::of(argument.value));
  if (argument.tag != "as_tensor" && argument.tag != "as_name" && argument.tag != "as_custom_obj") return "";
  return (argument.value.is_string() ? argument.value : argument.value["name"]).spelling();
}

GraphReader::GraphReader(const Json& graph, const std::string& name, Model& model, StackTraces& traces)
    : graph_(graph),
      model_(model),
      traces_(traces),
      function_(add_function(name, model)),
      out_(function_),
      tensor_types_(index_of(graph.find("tensor_values"))),
      sizes_(index_of(graph.find("sym_int_values"))) {}

Operand GraphReader::add_parameter(string_view name, string_view shown_as) {
  const Operand value = out_.parameter(shown_as);
  bind(name, value);
  record_type(name, value);
  const char* type = tensor_types_.contains(name) ? "Tensor" : sizes_.contains(name) ? "int" : "";
  function_.parameters.push_back({shown_as, {type}});
  return value;
}

void GraphReader::record_type(string_view name, const Operand& value) {
  aten::Value& described = function_[std::get<aten::ValueId>(value.source)];
  if (tensor_types_.contains(name)) described.recorded = type_of(*tensor_types_.at(name));
  if (sizes_.contains(name)) described.size = size_of(*sizes_.at(name));
}

void GraphReader::bind(string_view name, const Operand& value) {
  out_.name(value, name);
  values_.insert_or_assign(name, value);
}

Operand GraphReader::value_named(string_view name) const {
  const auto found = values_.find(name);
  require(found != values_.end(), "the exported program is corrupted: value `{}` is not defined", name);
  return found->second;
}

Operand GraphReader::operand(const Variant& argument) {
  if (is_list(argument)) return list_of(spread(argument));
  if (is_either(argument)) return operand(Variant::of(argument.value));
  if (const string_view name = name_of(argument); !name.empty()) return value_named(name);
  if (const std::optional<Datum> constant = constant_of(argument, model_.heap)) return literal(*constant);
  if (argument.tag == "as_graph") return literal_text(read_subgraph(argument.value));
  require(argument.tag == "as_string_to_argument", "arguments of the kind `{}` are not supported", argument.tag);
  Operands entries;
  for (const Json& member : argument.value.items()) {
    entries.push_back(literal_text(member.key()));
    entries.push_back(operand(Variant::of(member)));
  }
  return out_.add("prim::DictConstruct", std::move(entries));
}

Operands GraphReader::spread(const Variant& argument) {
  Operands values;
  for (const Variant& item : items_of(argument)) values.push_back(operand(item));
  return values;
}

Operand GraphReader::list_of(Operands items) {
  Sequence constants;
  for (const Operand& item : items) {
    if (!std::holds_alternative<Datum>(item.source)) return out_.add("prim::ListConstruct", std::move(items));
    constants.items.push_back(std::get<Datum>(item.source));
  }
  return literal(model_.heap.make(std::move(constants)));
}

// A subgraph's recorded sizes may not hold where it is called, so its parameters get no types.
string_view GraphReader::read_subgraph(const Json& subgraph) {
  const Json& graph = subgraph["graph"];
  const std::string name = fmt::format("subgraph_{}.{}", model_.functions.size(), subgraph["name"].text());
  GraphReader inner(graph, name, model_, traces_);
  for (const Json& input : graph["inputs"].items()) inner.function_.parameters.push_back({name_of(Variant::of(input))});
  inner.out_.define([&](const Operands& parameters) {
    for (size_t i = 0; i < parameters.size(); ++i) inner.bind(inner.function_.parameters[i].name, parameters[i]);
    inner.read_nodes();
    Operands results;
    for (const Json& output : graph["outputs"].items())
      for (const Operand& result : inner.spread(Variant::of(output))) results.push_back(result);
    return inner.out_.add("prim::TupleConstruct", std::move(results));
  });
  return model_.heap.text(name);
}

void GraphReader::read_nodes() {
  for (const Json& node : graph_["nodes"].items()) read_node(node);
  out_.location = {};
  out_.module = {};
}

void GraphReader::read_node(const Json& node) {
  const Json& metadata = node.find("metadata");
  out_.location = traces_.add(metadata.find("stack_trace"));
  out_.module = module_path(metadata.find("nn_module_stack"), model_.heap);
  const string_view target = node["target"].spelling();
  const std::span inputs = node["inputs"].items();
  const std::span outputs = node["outputs"].items();

  // This passes a token along to keep its operator in order, as every node of ours is.
  if (target == "torch.ops.higher_order.with_effects" && inputs.size() >= 2 && !outputs.empty()) {
    bind(name_of(Variant::of(outputs[0])), literal(None()));
    return read_operator(Variant::of(inputs[1]["arg"]).value.spelling(), inputs.subspan(2), outputs.subspan(1));
  }
  const Expansion expand = find_expansion(target);
  if (expand == nullptr) return read_operator(target, inputs, outputs);

  std::vector<string_view> names;
  for (const Json& output : outputs)
    for (const Variant& item : items_of(Variant::of(output))) names.push_back(name_of(item));
  HigherOrderCall call{out_, {}, names.size()};
  for (const Json& input : inputs) call.inputs.push_back(spread(Variant::of(input["arg"])));
  const Operands results = expand(call);
  for (size_t i = 0; i < std::min(names.size(), results.size()); ++i) bind(names[i], results[i]);
}

void GraphReader::read_operator(string_view target, std::span<const Json> inputs, std::span<const Json> outputs) {
  aten::Node node = node_for(target, model_.heap);
  const string_view op = node.op;
  const bool is_python = !target.starts_with(kOperatorPrefix);
  for (const Json& input : inputs) {
    node.operands.push_back(operand(Variant::of(input["arg"])));
    if (!is_python) node.operands.back().keyword = input.find("name").spelling();
  }
  const Operands results = out_.add(std::move(node), outputs.size());

  for (size_t i = 0; i < outputs.size(); ++i) {
    const Variant output = Variant::of(outputs[i]);
    const std::vector<Variant> items = items_of(output);
    Operands values{results[i]};
    if (is_list(output)) values = out_.add({.op = "prim::Unpack", .operands = values}, items.size());
    // TorchScript's forms of these two always give a float.
    if (output.tag == "as_sym_int" && (op == "aten::pow" || op == "aten::round"))
      values = {out_.add("aten::Int", values)};
    for (size_t j = 0; j < items.size(); ++j) {
      bind(name_of(items[j]), values[j]);
      if (is_python || op.starts_with("aten::") || op.starts_with("prims::")) continue;
      try {
        record_type(name_of(items[j]), values[j]);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is only a hint.
      }
    }
  }
}

}  // namespace torchport::exported
