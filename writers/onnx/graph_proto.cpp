#include "writers/onnx/graph_proto.h"

#include <algorithm>
#include <unordered_map>

#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/values.h"
#include "writers/onnx/forms.h"
#include "writers/protobuf.h"

namespace torchport::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::GraphProto;
using ::onnx::NodeProto;
using ::onnx::ValueInfoProto;

void set(AttributeProto& proto, const ir::Attribute& attribute) {
  // In the order of the attribute's alternatives.
  static constexpr std::array kTypes{AttributeProto::INT,  AttributeProto::FLOAT,  AttributeProto::STRING,
                                     AttributeProto::INTS, AttributeProto::FLOATS, AttributeProto::STRINGS};
  set_attribute(proto, attribute);
  proto.set_type(kTypes[attribute.value.index()]);
}

// The items keep the dtype, and their shapes are left open.
void make_sequence(::onnx::TypeProto& type) {
  const int32_t dtype = type.tensor_type().elem_type();
  type.mutable_sequence_type()->mutable_elem_type()->mutable_tensor_type()->set_elem_type(dtype);
}

class Speller {
 public:
  explicit Speller(const ir::Graph& graph) : names_(graph) {
    for (const Tensor& input : graph.body.parameters)
      declare(*spelled.graph.add_input(), names_.of(input), input.type());
    spelled.graph.set_name("main");
    add_block(spelled.graph, graph.body, graph.output_names);
    spelled.weights = names_.weights();
  }

  SpelledGraph spelled;

 private:
  void declare(ValueInfoProto& info, const std::string& name, const TensorType& type) {
    info.set_name(name);
    auto& tensor = *info.mutable_type()->mutable_tensor_type();
    tensor.set_elem_type(static_cast<int32_t>(data_type(type.dtype)));
    auto& shape = *tensor.mutable_shape();
    for (const Size& size : type.shape) {
      if (size.is_constant()) shape.add_dim()->set_dim_value(size.constant());
      else shape.add_dim()->set_dim_param(size_name(size));
    }
  }

  // Its expression, unless that is too long to help a reader.
  const std::string& size_name(const Size& size) {
    constexpr int kMostParts = 24;
    std::string& name = size_names_[size];
    if (name.empty())
      name = has_at_most(kMostParts, size) ? to_string(size) : fmt::format("size#{}", size_names_.size());
    return name;
  }

  // Each output has to be made by a node of the block's own, and be no other output.
  void add_block(GraphProto& graph, const ir::Block& block, const std::vector<std::string>& output_names) {
    names_.give_results(block, output_names);
    for (const ir::Node* node : block.nodes)
      if (node->op.as<ir::Constant>() == nullptr && node->op.as<ir::Relabel>() == nullptr) add_node(graph, *node);
    for (size_t i = 0; i < block.results.size(); ++i) {
      declare(*graph.add_output(), output_names[i], block.results[i].type());
      if (const auto* made = ir::made_by<ir::Native>(block.results[i]);
          made != nullptr && made->name == "SplitToSequence")
        make_sequence(*graph.mutable_output()->rbegin()->mutable_type());
      if (names_.of(block.results[i]) == output_names[i]) continue;
      NodeProto& identity = start_node(graph, "Identity", {});
      identity.add_input(names_.of(block.results[i]));
      identity.add_output(output_names[i]);
    }
  }

  NodeProto& start_node(GraphProto& graph, std::string_view name, const ir::Origin& origin) {
    NodeProto& node = *graph.add_node();
    if (const size_t colons = name.find("::"); colons != std::string_view::npos) {
      node.set_domain(*spelled.domains.emplace(name.substr(0, colons)).first);
      name.remove_prefix(colons + 2);
    }
    node.set_op_type(std::string(name));
    node.set_name(names_.unique(Names::for_node(name, origin)));
    ++spelled.node_count;
    return node;
  }

  void add_node(GraphProto& graph, const ir::Node& node) {
    const auto* native = node.op.as<ir::Native>();
    const bool is_loop = node.op.as<ir::Loop>() != nullptr;
    NodeProto& proto = start_node(graph, native != nullptr ? native->name : is_loop ? "Loop" : "If", node.origin);
    for (const Tensor& operand : node.operands) {
      while (native != nullptr && std::ranges::count(native->omitted, proto.input_size()) > 0) proto.add_input("");
      proto.add_input(names_.of(operand));
    }
    for (const Tensor& result : node.results) {
      if (!names_.has(result)) {
        names_.assign(result, proto.output_size() == 0 ? proto.name() : names_.unique(proto.name()));
        // Runtimes infer the other types. Told more, ONNX Runtime makes fusions that are slower on a CPU.
        if (proto.has_domain()) declare(*graph.add_value_info(), names_.of(result), result.type());
      }
      proto.add_output(names_.of(result));
    }
    if (native != nullptr) {
      for (const ir::Attribute& attribute : native->attributes) set(*proto.add_attribute(), attribute);
    } else if (is_loop) {
      add_subgraph(proto, "body", node.blocks[0]);
    } else {
      add_subgraph(proto, "then_branch", node.blocks[0]);
      add_subgraph(proto, "else_branch", node.blocks[1]);
    }
  }

  void add_subgraph(NodeProto& node, const std::string& role, const ir::Block& block) {
    AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(role);
    attribute.set_type(AttributeProto::GRAPH);
    GraphProto& graph = *attribute.mutable_g();
    graph.set_name(node.name() + "/" + role);
    for (const Tensor& parameter : block.parameters) {
      declare(*graph.add_input(), names_.give(parameter, graph.name() + "/in"), parameter.type());
      // After its index, a loop's body is told whether to go on, which is always so.
      if (graph.input_size() == 1) declare(*graph.add_input(), names_.unique(graph.name() + "/go_on"), {kBool});
    }
    std::vector<std::string> output_names(block.results.size());
    for (std::string& name : output_names) name = names_.unique(graph.name() + "/out");
    add_block(graph, block, output_names);
  }

  Names names_;
  std::unordered_map<Size, std::string> size_names_;
};

}  // namespace

SpelledGraph spell(const ir::Graph& graph) { return std::move(Speller(graph).spelled); }

}  // namespace torchport::onnx
