#include "readers/exported/signature.h"

#include <algorithm>

#include "readers/exported/graph_reader.h"
#include "readers/exported/pytree.h"

namespace torchport::exported {
namespace {

using Input = Signature::Input;
using Output = Signature::Output;

Input input_of(const Variant& spec) {
  using enum Input::Role;
  if (spec.tag == "user_input") return {kUser};
  if (spec.tag == "constant_input") return {kFixed};
  if (spec.tag == "token") return {kToken};
  // The others are `parameter`, `buffer`, `tensor_constant` and `custom_obj`.
  return {spec.tag == "parameter" ? kParameter : kOtherWeight, spec.value[fmt::format("{}_name", spec.tag)].text()};
}

Output output_of(const Variant& spec) {
  using enum Output::Role;
  if (spec.tag == "user_output" || spec.tag == "loss_output") return {kUser};
  if (spec.tag == "buffer_mutation") return {kWeightUpdate, spec.value["buffer_name"].text()};
  if (spec.tag == "parameter_mutation") return {kWeightUpdate, spec.value["parameter_name"].text()};
  if (spec.tag == "user_input_mutation") return {kInputUpdate, std::string(spec.value["user_input_name"].spelling())};
  if (spec.tag == "token") return {kToken};
  throw Error("the program was exported with its gradients").help("export the model's forward pass alone");
}

Signature from_specs(const Json& specs) {
  Signature signature;
  for (const Json& spec : specs["input_specs"].items()) signature.inputs.push_back(input_of(Variant::of(spec)));
  for (const Json& spec : specs["output_specs"].items()) signature.outputs.push_back(output_of(Variant::of(spec)));
  return signature;
}

// 2.1 has tables from the graph's names instead.
Signature from_tables(const Json& tables, const Json& graph) {
  std::map<std::string_view, Input> weights;
  for (const Json& row : tables.find("inputs_to_parameters").items())
    weights[row.key()] = {Input::Role::kParameter, row.text()};
  for (const Json& row : tables.find("inputs_to_buffers").items())
    weights[row.key()] = {Input::Role::kOtherWeight, row.text()};

  Signature signature;
  for (const Json& input : graph["inputs"].items()) {
    const auto weight = weights.find(name_of(Variant::of(input)));
    signature.inputs.push_back(weight != weights.end() ? weight->second : Input{Input::Role::kUser});
  }
  // Updates come first, and the user may get the same values again.
  const Json& updates = tables.find("buffers_to_mutate");
  for (const Json& output : graph["outputs"].items()) {
    const bool is_update = signature.outputs.size() < updates.items().size();
    signature.outputs.push_back(is_update
                                    ? Output{Output::Role::kWeightUpdate, updates[name_of(Variant::of(output))].text()}
                                    : Output{Output::Role::kUser});
  }
  return signature;
}

std::string joined(std::span<const Key> keys) {
  return join(keys, "_", [](const Key& key) { return key.text(); });
}

// A path starts with the choice of `args` or `kwargs`, and goes on with the argument.
void name_input(Input& input, Path path, const std::vector<Json>& argument_names) {
  if (path.size() < 2) return;
  Key& argument = path[1];
  if (path[0].position == 0 && argument.position < argument_names.size())
    argument.name = argument_names[argument.position].text();
  if (!argument.name) return;
  input.name = joined(std::span(path).subspan(1));
  for (Key& key : std::span(path).subspan(2)) key.name.reset();  // A named tuple can be indexed too.
  input.aliases.push_back(joined(std::span(path).subspan(1)));
}

void name_leaves(Signature& signature, const Json& call, const Json& named_tuples) {
  const std::vector<Path> arguments = leaf_paths(call.find("in_spec"), named_tuples);
  size_t next = 0;
  for (Input& input : signature.inputs) {
    if (input.role != Input::Role::kUser && input.role != Input::Role::kFixed) continue;
    input.aliases.push_back(fmt::format("flat_args_{}", next));
    if (next < arguments.size()) name_input(input, arguments[next], call.find("forward_arg_names").items());
    ++next;
  }
  const std::vector<Path> results = leaf_paths(call.find("out_spec"), named_tuples);
  next = 0;
  for (Output& output : signature.outputs) {
    if (output.role != Output::Role::kUser || next == results.size()) continue;
    const Path& path = results[next++];
    output.name = joined({std::ranges::find_if(path, [](const Key& key) { return key.name.has_value(); }), path.end()});
  }
}

}  // namespace

Signature read_signature(const Json& graph_module) {
  const Json& graph = graph_module["graph"];
  const Json& specs = graph_module["signature"];
  Signature signature = specs.find("input_specs").is_null() ? from_tables(specs, graph) : from_specs(specs);
  require(signature.inputs.size() == graph["inputs"].items().size() &&
              signature.outputs.size() == graph["outputs"].items().size(),
          "the exported program is corrupted: its signature does not fit its graph");
  const std::vector<Json>& calls = graph_module.find("module_call_graph").items();
  name_leaves(signature, calls.empty() ? graph_module.find("call_spec") : calls[0].find("signature"),
              graph_module.find("treespec_namedtuple_fields"));
  return signature;
}

}  // namespace torchport::exported
