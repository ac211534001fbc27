#include <algorithm>
#include <map>

#include "graph/datum_text.h"
#include "graph/size_text.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/all.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/text.h"

namespace torchport::ir {
namespace {

bool is_number(std::string_view name) { return name.find_first_not_of("0123456789") == std::string_view::npos; }

class Parser {
 public:
  Parser(std::string_view text, Graph& graph) : in_(text), graph_(graph), builder_(graph) {}

  void parse() {
    while (!in_.take("graph")) parse_preamble();
    graph_.body = parse_block("return", graph_.input_names, graph_.output_names);
    in_.expect_end();
  }

 private:
  void parse_preamble() {
    if (in_.take("guard")) return graph_.guards.push_back(Condition(read<Size>()));
    if (in_.take("remark")) return graph_.remarks.push_back(read<std::string>());
    if (!in_.take("range")) in_.fail("`graph`");
    const std::string name(in_.name("a symbol"));
    const auto bounds = read<Ints>();
    require(bounds.size() == 2, "the range of `{}` needs two bounds", name);
    ranges_[name] = {bounds[0], bounds[1]};
  }

  Size symbol(std::string_view text) {
    const std::string name(text);
    const bool is_from_data = is_data_dependent(input_symbol(name));
    // The builder numbers its own symbols, and must not come upon this one.
    if (const auto number = Scanner(text.substr(text.find('_') + 1)).take_integer(); number && is_from_data)
      graph_.symbol_count = std::max(graph_.symbol_count, *number + 1);
    return Size::symbol(name, ranges_.try_emplace(name, is_from_data ? kCountRange : kInputSizeRange).first->second);
  }

  template <class T>
  T read() {
    T value{};
    read(&value);
    return value;
  }
  Datum datum() { return parse_datum(in_, graph_.heap); }
  void read(bool* value) { *value = datum().as<bool>("an attribute"); }
  void read(int64_t* value) { *value = datum().as<int64_t>("an attribute"); }
  void read(double* value) { *value = datum().as<double>("an attribute"); }
  void read(std::string* text) { *text = datum().as<std::string_view>("an attribute"); }
  void read(TensorData* data) { *data = *datum().as<const TensorData*>("a constant"); }
  void read(Size* size) { *size = parse_size(in_, read_symbol_); }
  void read(TensorType* type) { *type = parse_tensor_type(in_, read_symbol_); }
  void read(DType* dtype) {
    const std::optional<DType> named = dtype_named(in_.name("a dtype"));
    if (!named) in_.fail("a dtype");
    *dtype = *named;
  }
  template <class T>
  void read(std::vector<T>* items) {
    in_.list("[", "]", [&] { items->push_back(read<T>()); });
  }
  void read(Choice choice) {
    Scanner names(choice.names);
    for (*choice.value = 0; !names.at_end(); ++*choice.value)
      if (in_.take(names.name("a choice"))) return;
    in_.fail(fmt::format("one of `{}`", choice.names));
  }

  Op parse_op(const TensorTypes& declared) {
    const Op op = op_named(in_.name("an operation"));
    const Fields fields = op.fields();
    for (const Field& field : fields)
      if (auto* const* results = std::get_if<TensorTypes*>(&field.value)) **results = declared;
    if (!in_.peek("(")) return op;
    in_.list("(", ")", [&] {
      const std::string_view name = in_.name("an attribute");
      const auto field = std::ranges::find(fields, name, &Field::name);
      require(field != fields.end(), "`{}` has no attribute `{}`", op.kind().name, name);
      in_.expect("=");
      std::visit([&](auto value) { read(value); }, field->value);
    });
    return op;
  }

  std::string value_name() {
    in_.expect("%");
    return parse_name(in_, "a value's name");
  }

  // Line ends mean nothing, so this tells an operand from the start of the next node.
  bool at_operand() const {
    Scanner ahead = in_;
    if (!ahead.take("%"))
      return at_tensor_type(ahead) || ahead.take_integer() || ahead.take_float() || ahead.take("True") ||
             ahead.take("False");
    parse_name(ahead, "a value's name");
    return !ahead.peek(":") && !ahead.peek("=");
  }

  Tensor constant(const TensorData& data, const std::string& label = "") {
    return builder_.add_verbatim(Constant{data, label}, {}).results[0];
  }

  Tensor parse_operand() {
    if (!in_.peek("%")) return constant(read<TensorData>());
    const std::string name = value_name();
    require(values_.contains(name), "`%{}` is not defined", name);
    return values_.at(name);
  }

  Tensors parse_operands() {
    Tensors operands;
    std::map<size_t, Datum> numbers;
    DType neighbour = kFloat32;
    for (bool more = at_operand(); more; more = in_.take(",")) {
      const bool is_named = in_.peek("%");
      if (!is_named && !at_tensor_type(in_)) numbers[operands.size()] = datum();
      operands.push_back(numbers.contains(operands.size()) ? Tensor() : parse_operand());
      if (is_named) neighbour = operands.back().dtype();
    }
    for (const auto& [position, number] : numbers) {
      const auto* real = number.get_if<double>();
      const auto* truth = number.get_if<bool>();
      operands[position] = constant(
          real != nullptr
              ? TensorData::of(neighbour, {}, std::vector{*real})
              : TensorData::of(neighbour, {}, Ints{truth != nullptr ? *truth : number.as<int64_t>("an operand")}));
    }
    return operands;
  }

  void parse_node() {
    std::vector<std::string> names;
    TensorTypes declared;
    for (bool more = in_.peek("%"); more; more = in_.take(",")) {
      names.push_back(value_name());
      if (in_.take(":")) declared.push_back(read<TensorType>());
    }
    if (!names.empty()) in_.expect("=");
    if (names.size() == 1 && at_tensor_type(in_)) {
      values_[names[0]] = constant(read<TensorData>(), is_number(names[0]) ? "" : names[0]);
      return;
    }
    const Op op = parse_op(declared);
    const Tensors operands = parse_operands();
    std::vector<Block> blocks;
    for (std::vector<std::string> unused; in_.take("block");) blocks.push_back(parse_block("yield", unused, unused));
    const Tensors& results = builder_.add_verbatim(op, operands, std::move(blocks)).results;
    require(results.size() == names.size(), "`{}` has {} results, not {}", op.kind().name, results.size(),
            names.size());
    for (size_t i = 0; i < names.size(); ++i) {
      if (i < declared.size())
        require(declared[i] == results[i].type(), "`%{}` is {}, not {}", names[i], results[i].type(), declared[i]);
      values_[names[i]] = results[i];
    }
  }

  Block parse_block(std::string_view ending, std::vector<std::string>& parameter_names,
                    std::vector<std::string>& result_names) {
    const Scanner::Nested nested(in_);
    Tensors parameters;
    in_.list("(", ")", [&] {
      parameter_names.push_back(value_name());
      in_.expect(":");
      parameters.push_back(values_[parameter_names.back()] = builder_.new_value(read<TensorType>()));
    });
    in_.expect(":");
    return builder_.block(parameters, [&] {
      while (!in_.take(ending)) parse_node();
      Tensors results;
      for (bool more = at_operand(); more; more = in_.take(",")) {
        Scanner ahead = in_;
        const std::string own_name = ahead.take("%") ? parse_name(ahead, "a value's name") : "output";
        results.push_back(parse_operand());
        result_names.push_back(in_.take("as") ? parse_name(in_, "an output's name") : own_name);
      }
      return results;
    });
  }

  Scanner in_;
  Graph& graph_;
  Builder builder_;
  std::map<std::string, Tensor> values_;
  std::map<std::string, Range> ranges_;
  SymbolReader read_symbol_ = [this](std::string_view name) { return symbol(name); };
};

}  // namespace

Graph parse_graph(std::string_view text) {
  Graph graph;
  Parser(text, graph).parse();
  return graph;
}

}  // namespace torchport::ir
