#include "writers/onnx/graph_proto.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/values.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

using ::onnx::AttributeProto;
using ::onnx::GraphProto;
using ::onnx::NodeProto;
using ::onnx::ValueInfoProto;

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

void set(AttributeProto& proto, const ir::Attribute& attribute) {
  proto.set_name(attribute.name);
  // clang-format off
  proto.set_type(std::visit(Overloaded{
      [&](int64_t value) { proto.set_i(value); return AttributeProto::INT; },
      [&](double value) { proto.set_f(static_cast<float>(value)); return AttributeProto::FLOAT; },
      [&](const std::string& value) { proto.set_s(value); return AttributeProto::STRING; },
      [&](const Ints& all) { proto.mutable_ints()->Add(all.begin(), all.end()); return AttributeProto::INTS; },
      [&](const std::vector<double>& all) { proto.mutable_floats()->Add(all.begin(), all.end()); return AttributeProto::FLOATS; },
      [&](const std::vector<std::string>& all) { proto.mutable_strings()->Add(all.begin(), all.end()); return AttributeProto::STRINGS; },
  }, attribute.value));
  // clang-format on
}

// The items keep the dtype, and their shapes are left open.
void make_sequence(::onnx::TypeProto& type) {
  const int32_t dtype = type.tensor_type().elem_type();
  type.mutable_sequence_type()->mutable_elem_type()->mutable_tensor_type()->set_elem_type(dtype);
}

// A relabelled value is the same one at run time.
Tensor unlabelled(Tensor x) {
  while (ir::made_by<ir::Relabel>(x) != nullptr) x = ir::operand_of(x);
  return x;
}

class Speller {
 public:
  explicit Speller(const ir::Graph& graph) {
    for (const std::string& name : graph.input_names) reserve(name);
    for (size_t i = 0; i < graph.input_names.size(); ++i)
      add_input(spelled.graph, graph.body.parameters[i], graph.input_names[i]);
    for (size_t i = 0; i < graph.output_names.size(); ++i) {
      const auto given = names_.find(unlabelled(graph.body.results[i]).value());
      if (given == names_.end() || given->second != graph.output_names[i]) reserve(graph.output_names[i]);
    }
    spelled.graph.set_name("main");
    add_block(spelled.graph, graph.body, graph.output_names);
  }

  SpelledGraph spelled;

 private:
  void reserve(const std::string& name) {
    if (!counts_.emplace(name, 0).second)
      throw Error("two inputs or outputs are named `{}`", name).help("name the outputs with `--output-names`");
  }

  std::string unique(const std::string& wanted) {
    std::string name = wanted;
    while (!counts_.emplace(name, 0).second) name = fmt::format("{}_{}", wanted, ++counts_[wanted]);
    return name;
  }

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
    if (!name.empty()) return name;
    Shape parts{size};
    for (size_t i = 0; i < parts.size() && parts.size() <= kMostParts; ++i)
      std::ranges::copy(parts[i].operands(), std::back_inserter(parts));
    return name = parts.size() <= kMostParts ? to_string(size) : fmt::format("size#{}", size_names_.size());
  }

  void add_input(GraphProto& graph, Tensor parameter, const std::string& name) {
    declare(*graph.add_input(), names_[parameter.value()] = name, parameter.type());
  }

  // Constants become initializers of the main graph as they are first used, each once however many blocks have it.
  const std::string& name_of(Tensor x) {
    x = unlabelled(x);
    const auto* constant = ir::made_by<ir::Constant>(x);
    if (constant == nullptr) return names_.at(x.value());
    std::string& name = weight_names_[x.value()->producer->op];
    if (!name.empty()) return name;
    name = unique(constant->label.empty() ? "const" : printable(constant->label));
    spelled.weights.push_back({name, constant->data});
    return name;
  }

  // Each output has to be made by a node of the block's own, and be no other output.
  void add_block(GraphProto& graph, const ir::Block& block, const std::vector<std::string>& output_names) {
    const std::unordered_set<const ir::Node*> own(block.nodes.begin(), block.nodes.end());
    for (size_t i = 0; i < block.results.size(); ++i)
      if (const ir::Value* result = unlabelled(block.results[i]).value(); own.contains(result->producer))
        names_.emplace(result, output_names[i]);
    for (const ir::Node* node : block.nodes)
      if (node->op.as<ir::Constant>() == nullptr && node->op.as<ir::Relabel>() == nullptr) add_node(graph, *node);
    for (size_t i = 0; i < block.results.size(); ++i) {
      declare(*graph.add_output(), output_names[i], block.results[i].type());
      if (const auto* made = ir::made_by<ir::Native>(block.results[i]);
          made != nullptr && made->name == "SplitToSequence")
        make_sequence(*graph.mutable_output()->rbegin()->mutable_type());
      if (name_of(block.results[i]) == output_names[i]) continue;
      NodeProto& identity = start_node(graph, "Identity", {});
      identity.add_input(name_of(block.results[i]));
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
    node.set_name(
        unique(origin.module.empty() ? node.op_type() : fmt::format("{}/{}", printable(origin.module), name)));
    ++spelled.node_count;
    return node;
  }

  void add_node(GraphProto& graph, const ir::Node& node) {
    const auto* native = node.op.as<ir::Native>();
    const bool is_loop = node.op.as<ir::Loop>() != nullptr;
    NodeProto& proto = start_node(graph, native != nullptr ? native->name : is_loop ? "Loop" : "If", node.origin);
    for (const Tensor& operand : node.operands) {
      while (native != nullptr && std::ranges::count(native->omitted, proto.input_size()) > 0) proto.add_input("");
      proto.add_input(name_of(operand));
    }
    for (const Tensor& result : node.results) {
      const auto [named, is_inner] = names_.try_emplace(result.value());
      if (is_inner) {
        named->second = proto.output_size() == 0 ? proto.name() : unique(proto.name());
        declare(*graph.add_value_info(), named->second, result.type());
      }
      proto.add_output(named->second);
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
      add_input(graph, parameter, unique(graph.name() + "/in"));
      // After its index, a loop's body is told whether to go on, which is always so.
      if (graph.input_size() == 1) declare(*graph.add_input(), unique(graph.name() + "/go_on"), {kBool});
    }
    std::vector<std::string> output_names(block.results.size());
    for (std::string& name : output_names) name = unique(graph.name() + "/out");
    add_block(graph, block, output_names);
  }

  struct OpHash {
    size_t operator()(const ir::Op& op) const { return op.hash(); }
  };

  std::unordered_map<std::string, int64_t> counts_;  // Every name in use, and how often it was wanted again.
  std::unordered_map<const ir::Value*, std::string> names_;
  std::unordered_map<ir::Op, std::string, OpHash> weight_names_;
  std::unordered_map<Size, std::string> size_names_;
};

}  // namespace

SpelledGraph spell(const ir::Graph& graph) { return std::move(Speller(graph).spelled); }

}  // namespace torchport::onnx
