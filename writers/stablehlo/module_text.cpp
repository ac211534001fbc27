#include "writers/stablehlo/module_text.h"

#include <unordered_map>

#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/values.h"
#include "writers/stablehlo/forms.h"
#include "writers/stablehlo/spelling.h"

namespace torchport::stablehlo {
namespace {

// A value of the module. MLIR repeats its type at each use.
struct Name {
  std::string name;
  std::string type;
};
using Names = std::vector<Name>;

std::string names_of(const Names& values) { return join(values, ", ", std::mem_fn(&Name::name)); }
std::string types_of(const Names& values) { return join(values, ", ", std::mem_fn(&Name::type)); }
std::string declared(const Name& value) { return fmt::format("{}: {}", value.name, value.type); }

std::string text_of(const ir::Attribute& attribute) {
  if (const auto* number = std::get_if<int64_t>(&attribute.value)) return fmt::format("{} : i64", *number);
  if (const auto* list = std::get_if<Ints>(&attribute.value))
    return list->empty() ? "array<i64>" : fmt::format("array<i64: {}>", join(*list, ", "));
  return std::get<std::string>(attribute.value);
}

// What stands between an operator's operands and its type.
std::string details_of(const ir::Attributes& attributes) {
  std::string region;
  std::vector<std::string> entries;
  for (const ir::Attribute& attribute : attributes) {
    if (attribute.name == "region") region = fmt::format(" ({{ {} }})", text_of(attribute));
    else entries.push_back(fmt::format("{} = {}", attribute.name, text_of(attribute)));
  }
  return entries.empty() ? region : fmt::format("{} {{{}}}", region, join(entries, ", "));
}

// As `loc("layer1.conv/aten::conv2d"("net.py":41:13))`, or as much of it as is known.
std::string location_of(const ir::Origin& origin) {
  const SourceLine source = origin.location.source();
  std::string place;
  if (source.line > 0) place = fmt::format("({}:{}:{})", literal(printable(source.file)), source.line, source.column);
  const std::string name = fmt::format("{}{}{}", origin.module, origin.module.empty() ? "" : "/", origin.op);
  return name.empty() && place.empty() ? "" : fmt::format(" loc({}{})", literal(printable(name)), place);
}

// An input's or an output's attributes, which say what a `?` and a position do not.
std::string port(const std::string& name, Tensor value) {
  return fmt::format("{{torchport.name = {}, torchport.type = {}}}", literal(name), literal(to_string(value.type())));
}

class Printer {
 public:
  Printer(const ir::Graph& graph, const Sink& sink) : sink_(sink) {
    write_opening(graph);
    ir::for_each_node(graph.body, [&](const ir::Node& node) {
      if (node.op.as<ir::Constant>() != nullptr) write_constant(node);
    });
    write_operator("func.return", write_nodes(graph.body), {});
    write("  }\n}\n");
  }

  int64_t operator_count = 0;

 private:
  void write(std::string_view text) { sink_(as_bytes(text)); }

  Name fresh(const TensorType& type) { return {fmt::format("%{}", name_count_++), spell(type)}; }

  Names define(const Tensors& values) {
    Names names;
    for (const Tensor& value : values) names.push_back(names_[value.value()] = fresh(value.type()));
    return names;
  }

  Names find(const Tensors& values) const {
    Names names;
    for (const Tensor& value : values) names.push_back(names_.at(value.value()));
    return names;
  }

  void write_opening(const ir::Graph& graph) {
    const ir::Block& body = graph.body;
    std::vector<std::string> inputs;
    std::vector<std::string> outputs;
    for (const Name& input : define(body.parameters))
      inputs.push_back(declared(input) + " " + port(graph.input_names[inputs.size()], body.parameters[inputs.size()]));
    for (const Tensor& output : body.results)
      outputs.push_back(spell(output.type()) + " " + port(graph.output_names[outputs.size()], output));
    const auto entry = [](const auto& pair) {
      return fmt::format("[{}, {}]", literal(pair.first), literal(pair.second));
    };
    write(
        fmt::format("module @model attributes {{torchport.metadata = [{}]}} {{\n"
                    "  func.func public @main({}) -> ({}) {{\n",
                    join(graph.metadata, ", ", entry), join(inputs, ", "), join(outputs, ", ")));
  }

  Name write_data(const TensorData& data, const std::string& label = "") {
    // Only a splat of bools has a spelling that is both short and the same in every version.
    if (data.dtype == kBool && data.numel() > 0 && !is_splat(data)) {
      const Name bytes = write_data(data.cast(kUInt8), label);
      return write_operator("stablehlo.convert", {bytes}, {fresh(data.type())})[0];
    }
    Name name = fresh(data.type());
    write(fmt::format("{}{} = stablehlo.constant ", indent_, name.name));
    write_elements(data, sink_);
    write(fmt::format(" : {}{}\n", name.type, location_of({.op = label})));
    return name;
  }

  void write_constant(const ir::Node& node) {
    const auto [known, is_new] = constants_.try_emplace(node.op);
    if (is_new) known->second = write_data(node.op.as<ir::Constant>()->data, node.op.as<ir::Constant>()->label);
    names_[node.results[0].value()] = known->second;
  }

  Names write_operator(
      std::string_view name, const Names& operands, Names results, const std::function<void()>& write_details = [] {}) {
    const std::string location = location_;  // Its regions have others.
    write(fmt::format("{}{}{}\"{}\"({})", indent_, names_of(results), results.empty() ? "" : " = ", name,
                      names_of(operands)));
    write_details();
    write(fmt::format(" : ({}) -> ({}){}\n", types_of(operands), types_of(results), location));
    ++operator_count;
    return results;
  }

  Names write_native(std::string_view name, const Names& operands, Names results, const ir::Attributes& attributes) {
    return write_operator(name, operands, std::move(results), [&] { write(details_of(attributes)); });
  }

  // `write_body` gives the region's results.
  void write_region(std::string_view before, const Names& parameters, const std::function<Names()>& write_body,
                    std::string_view after) {
    write(fmt::format("{}{{\n", before));
    if (!parameters.empty()) write(fmt::format("{}^bb0({}):\n", indent_, join(parameters, ", ", declared)));
    const std::string outer = std::exchange(indent_, indent_ + "  ");
    write_operator("stablehlo.return", write_body(), {});
    indent_ = outer;
    write(fmt::format("{}}}{}", indent_, after));
  }

  // Gives the block's results.
  Names write_nodes(const ir::Block& block) {
    for (const ir::Node* node : block.nodes) {
      if (node->op.as<ir::Constant>() != nullptr) continue;
      location_ = location_of(node->origin);
      if (node->op.as<ir::If>() != nullptr) write_if(*node);
      else if (node->op.as<ir::Loop>() != nullptr) write_while(*node);
      else write_plain(*node);
    }
    location_.clear();
    return find(block.results);
  }

  void write_plain(const ir::Node& node) {
    const Names in = find(node.operands);
    const auto* native = node.op.as<ir::Native>();
    if (native != nullptr && native->name != kAssertion) {
      write_native(native->name, in, define(node.results), native->attributes);
      return;
    }
    if (native != nullptr) write_native("stablehlo.custom_call", {in[1]}, {}, native->attributes);
    // The result is the operand, though a `relabel` may turn a `?` into a number or back.
    if (spell(node.results[0].type()) == in[0].type) names_[node.results[0].value()] = in[0];
    else write_operator("stablehlo.convert", in, define(node.results));
  }

  void write_if(const ir::Node& node) {
    write_operator("stablehlo.if", find(node.operands), define(node.results), [&] {
      write_region(" (", {}, [&] { return write_nodes(node.blocks[0]); }, ",");
      write_region(" ", {}, [&] { return write_nodes(node.blocks[1]); }, ")");
    });
  }

  // A `while` has no count, so it carries the index and whether to go on, ahead of the loop's own values.
  void write_while(const ir::Node& node) {
    const ir::Block& body = node.blocks[0];
    const auto with_control = [&](Names carried) {
      carried.insert(carried.begin(), {fresh({kInt64}), fresh({kBool})});
      return carried;
    };
    Names start = find(node.operands);
    const Name most = std::exchange(start[0], write_data(TensorData::of(kInt64, {}, Ints{0})));
    const Name one = write_data(TensorData::of(kInt64, {}, Ints{1}));
    const Tensors carried(body.parameters.begin() + 1, body.parameters.end());
    write_operator("stablehlo.while", start, with_control(define(node.results)), [&] {
      Names now = with_control(define(carried));
      const auto write_test = [&] {
        const Names has_more = write_native("stablehlo.compare", {now[0], most}, {fresh({kBool})}, {direction("LT")});
        return write_operator("stablehlo.and", {has_more[0], now[1]}, {fresh({kBool})});
      };
      const auto write_pass = [&] {
        names_[body.parameters[0].value()] = now[0];
        Names next = write_nodes(body);
        next.insert(next.begin(), write_operator("stablehlo.add", {now[0], one}, {fresh({kInt64})})[0]);
        return next;
      };
      write_region(" (", now, write_test, ",");
      write_region(" ", now, write_pass, ")");
    });
  }

  const Sink& sink_;
  std::string indent_ = "    ";
  std::string location_;  // Of the operators to come.
  int64_t name_count_ = 0;
  std::unordered_map<const ir::Value*, Name> names_;
  std::unordered_map<ir::Op, Name, decltype([](const ir::Op& op) { return op.hash(); })> constants_;
};

}  // namespace

int64_t print_module(const ir::Graph& graph, const Sink& sink) { return Printer(graph, sink).operator_count; }

}  // namespace torchport::stablehlo
