#include "readers/ir_text/ir_text.h"

#include <set>

#include "readers/ir_text/types.h"
#include "readers/saved_values.h"
#include "readers/text.h"
#include "readers/torchscript/expressions.h"
#include "readers/torchscript/jit_nodes.h"

namespace torchport::ir_text {
namespace {

constexpr std::string_view kClassName = "__torch__.Graph";

/// A node's line ends in `# file:line:column`, if its source was known.
class Comments : public SourceMap {
 public:
  explicit Comments(torchscript::Source graph) : graph_(graph) {}

  SourceLine find(uint32_t position) const override {
    const SourceLine own = graph_.line_at(position);
    const size_t comment = own.text.rfind(" # ");
    const size_t column = own.text.rfind(':');
    const size_t line = own.text.rfind(':', column - 1);
    if (comment == std::string::npos || line == std::string::npos || line < comment) return own;
    return {.file = own.text.substr(comment + 3, line - comment - 3),
            .line = number_from<int>(own.text.substr(line + 1, column - line - 1)).value_or(0)};
  }

 private:
  torchscript::Source graph_;
};

[[noreturn]] void refuse_absent(std::string_view what) {
  throw Error("the graph needs {}, which printed text does not hold", what)
      .help("save the module itself with `torch.jit.save`, and convert that file");
}

struct Declared {
  std::string_view name;
  PrintedType printed;
};

class GraphParser {
 public:
  GraphParser(std::string_view text, const SourceMap& map, Model& model)
      : text_(text), in_(text), map_(map), model_(model), emitter_(function_) {}

  aten::Function run() && {
    function_.name = fmt::format("{}.forward", kClassName);
    in_.expect("graph");
    std::vector<Declared> inputs = parameters();
    // A method's graph has the module as its first input, and a function's has none.
    if (inputs.empty() || !inputs[0].printed.type.name.starts_with("__torch__"))
      inputs.insert(inputs.begin(), {"self"});
    for (const Declared& input : inputs) declare(input);
    emitter_.define([&](const Operands& given) {
      bind(inputs, given);
      const Operands results = body("return");
      return results.size() == 1 ? results[0] : emitter_.add("prim::TupleConstruct", results);
    });
    in_.expect_end();
    return std::move(function_);
  }

 private:
  /// `%x.1` was `x` in Python, and `%0` had no name.
  void declare(const Declared& input) {
    std::string_view name = input.name.substr(0, input.name.find('.'));
    if (name.find_first_not_of("0123456789") == std::string_view::npos || !input_names_.insert(name).second)
      name = model_.heap.text(fmt::format("input_{}", function_.parameters.size() - 1));
    const auto& [type, dtype, shape] = input.printed;
    function_.parameters.push_back({name, type});
    if (dtype && shape) function_.parameters.back().example = model_.heap.make(example_tensor(*dtype, *shape));
  }

  std::string_view value_name() {
    in_.expect("%");
    return in_.name("a value's name", ".");
  }

  Declared declared() {
    Declared value{value_name(), {{"Tensor"}}};
    if (in_.take(":")) value.printed = parse_type(in_);
    return value;
  }

  std::vector<Declared> parameters() {
    std::vector<Declared> values;
    in_.list("(", ")", [&] { values.push_back(declared()); });
    in_.expect(":");
    return values;
  }

  Operands operands() {
    Operands values;
    in_.list("(", ")", [&] {
      const std::string_view name = value_name();
      const std::optional<aten::Operand> value = variables_.find(name);
      require(value.has_value(), "the graph uses `%{}` where it has no value", name);
      values.push_back(*value);
    });
    return values;
  }

  void bind(const std::vector<Declared>& names, const Operands& values) {
    for (size_t i = 0; i < names.size(); ++i) {
      emitter_.name(values[i], names[i].name.substr(0, names[i].name.find('.')));
      variables_.assign(names[i].name, values[i]);
    }
  }

  Operands body(std::string_view closing) {
    while (!in_.take(closing)) node();
    return operands();
  }

  aten::Block block() {
    const Scanner::Nested nested(in_);
    return emitter_.block([&] {
      Operands results;
      variables_.scope([&] {
        for (const Declared& parameter : parameters()) bind({parameter}, {emitter_.parameter()});
        results = body("->");
      });
      return results;
    });
  }

  void node() {
    std::vector<Declared> results;
    while (!in_.take("=")) {
      results.push_back(declared());
      in_.take(",");
    }
    aten::Node node{.op = in_.name("an operator", ":")};
    emitter_.location = {&map_, static_cast<uint32_t>(node.op.data() - text_.data())};
    if (node.op == "prim::CallFunction") refuse_absent("the code of another function");
    if (node.op == "prim::Constant") {
      require(results.size() == 1, "a constant should have one result");
      return bind(results, {constant(in_.line(), results[0].printed)});
    }
    Operands attributes;
    if (in_.peek("[")) in_.list("[", "]", [&] { attribute(node, attributes); });
    node.operands = operands();
    node.operands.insert(node.operands.begin() + (node.operands.empty() ? 0 : 1), attributes.begin(), attributes.end());
    in_.line();  // Its scope and its source.
    while (in_.take(fmt::format("block{}", node.blocks.size()))) node.blocks.push_back(block());
    bind(results, torchscript::add_jit_node(std::move(node), results.size(), emitter_));
  }

  /// The few nodes that have attributes take them as operands after their first.
  void attribute(aten::Node& node, Operands& attributes) {
    const std::string_view name = in_.name("an attribute");
    in_.expect("=");
    if (name == "name") refuse_absent(fmt::format("its module's `{}`", in_.take_string().value_or("")));
    if (name == "types") {
      node.type = {"Union"};
      return in_.list("[", "]", [&] { node.type.arguments.push_back(parse_type(in_).type); });
    }
    const std::optional<int64_t> number = in_.take_integer();
    if (!number) in_.fail("a number");
    if (node.op != "aten::warn") attributes.push_back(literal(*number));
  }

  /// `line` is `[value=...]()`, or just `()` for None. Inlining leaves behind functions that nothing uses.
  aten::Operand constant(std::string_view line, const PrintedType& printed) {
    constexpr std::string_view kOpening = "[value=";
    if (line.starts_with("()") || printed.type.name == "Function") return literal(None());
    const size_t end = line.rfind("]()");
    if (!line.starts_with(kOpening) || end == std::string_view::npos || line.starts_with("[value=<"))
      refuse_absent("a tensor's values");
    std::string_view text = line.substr(kOpening.size(), end - kOpening.size());
    const std::string& type = printed.type.name;
    if (type == "Tensor" && text.starts_with('{') && text.ends_with('}')) text = text.substr(1, text.size() - 2);

    const torchscript::Context context{{"a constant", text}, &map_, model_};
    const Datum value = torchscript::constant_of(torchscript::parse_expression(context.source, model_.heap), context);
    if (value.get_if<Sequence*>() != nullptr || value.get_if<Mapping*>() != nullptr)
      return emitter_.add("prim::Constant", {literal(value)});
    const auto* integer = value.get_if<int64_t>();
    if (integer != nullptr && type == "bool") return literal(*integer != 0);
    if (integer != nullptr && type == "float") return literal(static_cast<double>(*integer));
    if (type != "Tensor") return literal(value);
    require(printed.dtype.has_value(), "the graph does not say what dtype the tensor {{{}}} has", text);
    return literal(model_.heap.make(
        integer != nullptr ? TensorData::of(*printed.dtype, {}, Ints{*integer})
                           : TensorData::of(*printed.dtype, {}, std::vector{value.as<double>("a tensor's value")})));
  }

  std::string_view text_;
  Scanner in_;
  const SourceMap& map_;
  Model& model_;
  aten::Function function_;
  Emitter emitter_;
  torchscript::Variables variables_;
  std::set<std::string_view> input_names_;
};

}  // namespace

void read_ir_text(const ModelFile& file, Model& model) {
  const torchscript::Source graph{"graph", file.text()};
  const auto comments = std::make_shared<const Comments>(graph);
  model.heap.keep(comments);
  model.code.push_back({std::string(graph.name), graph.text, comments.get()});
  model.root = model.heap.make(Instance{.class_name = kClassName, .state = model.heap.make(Mapping())});
  model.classes[std::string(kClassName)].kind = aten::Class::Kind::kModule;
  aten::Function forward = GraphParser(graph.text, *comments, model).run();
  model.functions.emplace(forward.name, std::move(forward));
}

}  // namespace torchport::ir_text
