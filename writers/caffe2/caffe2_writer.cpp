// Spells a legalized graph as the predict net.
//
// Each value has a blob of its own. Blocks become nets that share the blobs around them and have no parameters or
// results, so values pass in and out of them by `Copy`.
#include "writers/caffe2/caffe2_writer.h"

#include <set>

#include "lowering/ir/ops/control.h"
#include "lowering/ir/passes/legalize.h"
#include "writers/caffe2/forms.h"
#include "writers/caffe2/messages.h"
#include "writers/protobuf.h"

namespace torchport {
namespace caffe2 {
namespace {

class Speller {
 public:
  explicit Speller(const ir::Graph& graph) : names_(graph) {
    NetDef net;
    net.set_name("predict");
    net.set_type("simple");
    add_block(net, graph.body, graph.output_names);
    model.inputs = graph.input_names;
    model.outputs = graph.output_names;
    model.weights = names_.weights();
    model.scratch = names_.unique("scratch");
    for (const Blobs& blobs : {model.inputs, model.parameters()})
      net.mutable_external_input()->Add(blobs.begin(), blobs.end());
    net.mutable_external_output()->Add(model.outputs.begin(), model.outputs.end());
    // The prefix keeps an entry from being taken for one of the net's own settings.
    for (const auto& [key, value] : graph.metadata) set_attribute(*net.add_arg(), {"metadata/" + key, value});
    model.predict_net = net.SerializeAsString();
  }

  Caffe2Model model;
  std::set<std::string> aten_operators;

 private:
  void add_block(NetDef& net, const ir::Block& block, const Blobs& outputs) {
    names_.give_results(block, outputs);
    for (const ir::Node* node : block.nodes) {
      if (const auto* native = node->op.as<ir::Native>()) add_native(net, *node, *native);
      else if (node->op.as<ir::If>() != nullptr) add_if(net, *node);
      else if (node->op.as<ir::Loop>() != nullptr) add_loop(net, *node);
    }
    copy(net, blobs_of(block.results), outputs);
    model.operator_count += net.op_size();
  }

  void add_native(NetDef& net, const ir::Node& node, const ir::Native& op) {
    if (op.name == kIndex) {
      model.indexes.push_back({names_.give(node.results[0], std::get<std::string>(op.attributes[0].value)),
                               std::get<std::vector<std::string>>(op.attributes[1].value)});
      return;
    }
    if (op.name == kAten) aten_operators.insert(std::get<std::string>(op.attributes[0].value));
    const Blobs inputs = blobs_of(node.operands);
    add_op(net, op.name, inputs, give(node.results, Names::for_node(op.name, node.origin)), op.attributes);
  }

  void add_if(NetDef& net, const ir::Node& node) {
    const Blobs results = give(node.results, Names::for_node("If", node.origin));
    OperatorDef& op = add_op(net, "If", blobs_of(node.operands), results);
    add_block(add_net(op, "then_net"), node.blocks[0], results);
    add_block(add_net(op, "else_net"), node.blocks[1], results);
  }

  void add_loop(NetDef& net, const ir::Node& node) {
    const std::string name = Names::for_node("While", node.origin);
    const auto blob = [&](const char* role) { return names_.unique(name + "/" + role); };
    const std::string one = blob("one");
    const std::string go_on = blob("go_on");
    const std::string running = blob("running");
    const Blobs operands = blobs_of(node.operands);
    const std::string& index = names_.give(node.blocks[0].parameters[0], name + "/index");
    const Blobs carried = give(std::span(node.blocks[0].parameters).subspan(1), name + "/carried");
    const auto add_test = [&](NetDef& to, const std::string& is_wanted) {
      add_op(to, "LT", {index, operands[0]}, {running});
      add_op(to, "And", {running, is_wanted}, {running});
    };

    for (const auto& [counter, value] : {std::pair{index, 0}, {one, 1}})
      add_op(net, "ConstantFill", {}, {counter}, {{"shape", Ints()}, {"dtype", data_type(kInt64)}, {"value", value}});
    copy(net, std::span(operands).subspan(2), carried);
    add_test(net, operands[1]);

    // The next values get blobs of their own, since one may be made from another's old value.
    NetDef& body = add_net(add_op(net, "While", {running}, carried), "loop_net");
    Blobs next{go_on};
    while (next.size() <= carried.size()) next.push_back(blob("next"));
    add_block(body, node.blocks[0], next);
    copy(body, std::span(next).subspan(1), carried);
    add_op(body, "Add", {index, one}, {index});
    add_test(body, go_on);

    copy(net, carried, give(node.results, name));
  }

  NetDef& add_net(OperatorDef& op, const std::string& role) {
    Argument& argument = *op.add_arg();
    argument.set_name(role);
    argument.mutable_n()->set_name(names_.unique(role));
    return *argument.mutable_n();
  }

  static void copy(NetDef& net, std::span<const std::string> from, const Blobs& to) {
    for (size_t i = 0; i < from.size(); ++i)
      if (from[i] != to[i]) add_op(net, "Copy", {from[i]}, {to[i]});
  }

  Blobs blobs_of(const Tensors& values) {
    Blobs blobs;
    for (const Tensor& value : values) blobs.push_back(names_.of(value));
    return blobs;
  }

  Blobs give(ir::Operands values, const std::string& wanted) {
    Blobs blobs;
    for (const Tensor& value : values) blobs.push_back(names_.give(value, wanted));
    return blobs;
  }

  Names names_;
};

}  // namespace
}  // namespace caffe2

std::vector<std::string> Caffe2Model::parameters() const {
  std::vector<std::string> names;
  for (const Weight& weight : weights) names.push_back(weight.name);
  for (const Index& index : indexes) names.push_back(index.name);
  return names;
}

Caffe2Model prepare_caffe2(ir::Graph& graph) {
  ir::legalize(graph, caffe2::all_forms(), 0, "Caffe2");
  for (size_t i = 0; i < graph.input_names.size(); ++i)
    if (graph.body.parameters[i].dtype() == kString) graph.input_names[i] += "_str:value";
  caffe2::Speller speller(graph);
  if (!speller.aten_operators.empty()) {
    graph.remarks.push_back(fmt::format("this needs a Caffe2 with the `ATen` operator, for {} in float64 or integers",
                                        join(speller.aten_operators, ", ")));
  }
  return std::move(speller.model);
}

}  // namespace torchport
