#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>

#include "graph/datum_text.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/symbols.h"
#include "lowering/ir/passes/target.h"
#include "lowering/ir/text.h"

namespace torchport::ir {
namespace {

constexpr int64_t kMostElementsInline = 8;

std::string spell(bool value) { return value ? "True" : "False"; }
std::string spell(int64_t value) { return std::to_string(value); }
std::string spell(double value) { return float_text(value); }
std::string spell(const std::string& text) { return quote(text); }
std::string spell(DType dtype) { return to_string(dtype); }
std::string spell(const Size& size) { return to_string(size); }
std::string spell(const TensorData& data) { return to_text(Datum(&data)); }
std::string spell(const TensorTypes& /*shown as the results*/) { return "[]"; }
template <class T>
std::string spell(const std::vector<T>& items) {
  return "[" + join(items, ",", [](const T& item) { return spell(item); }) + "]";
}
template <class T>
std::string spell(T* field) {
  return spell(*field);
}
std::string spell(Choice choice) {
  Scanner names(choice.names);
  for (int skipped = 0; skipped < *choice.value; ++skipped) names.take_name();
  return std::string(names.take_name().value_or(""));
}

// Attributes that are false or empty go without saying.
std::string head(const Op& op) {
  std::vector<std::string> attributes;
  const auto add = [&](std::string_view name, const auto& variant) {
    const std::string text = std::visit([](const auto& value) { return spell(value); }, variant);
    if (text != "False" && text != "[]" && !text.empty()) attributes.push_back(fmt::format("{}={}", name, text));
  };
  const auto* native = op.as<Native>();
  for (const Field& field : op.fields()) add(field.name, field.value);
  for (const Attribute& attribute : native != nullptr ? native->attributes : Attributes())
    add(attribute.name, attribute.value);
  return (native != nullptr ? native->name : std::string(name_of(op))) +
         (attributes.empty() ? "" : "(" + join(attributes, ", ") + ")");
}

bool is_inline(Tensor x) {
  const auto* constant = made_by<Constant>(x);
  return constant != nullptr && constant->label.empty() && constant->data.numel() <= kMostElementsInline;
}

class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph) {
    for (size_t i = 0; i < graph.input_names.size(); ++i) give_name(graph.body.parameters[i], graph.input_names[i]);
    for (size_t i = 0; i < graph.output_names.size(); ++i)
      if (made_by<Constant>(graph.body.results[i]) == nullptr) give_name(graph.body.results[i], graph.output_names[i]);
  }

  std::string print() {
    print(graph_.body, "graph", "");
    std::vector<std::string> results;
    for (size_t i = 0; i < graph_.body.results.size(); ++i) {
      const std::string value = operand(graph_.body.results[i]);
      const std::string name = name_text(graph_.output_names.at(i));
      results.push_back(value == "%" + name ? value : value + " as " + name);
    }
    std::string preamble;
    for (const auto& [name, range] : unusual_ranges_)
      preamble += fmt::format("range {} [{},{}]\n", name, range.min, range.max);
    for (const Condition& guard : graph_.guards) preamble += fmt::format("guard {}\n", guard);
    for (const std::string& remark : graph_.remarks) preamble += fmt::format("remark {}\n", quote(remark));
    return fmt::format("{}{}  return {}\n", preamble, text_, join(results, ", "));
  }

 private:
  void give_name(Tensor x, const std::string& wanted) {
    if (names_.contains(x.value())) return;
    std::string name = wanted;
    while (name.empty() || !taken_.insert(name).second)
      name = fmt::format("{}{}{}", wanted, wanted.empty() ? "" : ".", counts_[wanted]++);
    names_[x.value()] = "%" + name_text(name);
  }

  void note_ranges(const Shape& sizes) {
    for (const Size& size : sizes) {
      for (const Size& symbol : symbols_in(size)) {
        const Range usual = is_data_dependent(symbol) ? kCountRange : kInputSizeRange;
        if (symbol.range().min != usual.min || symbol.range().max != usual.max)
          unusual_ranges_[symbol.name()] = symbol.range();
      }
    }
  }

  std::string definitions(const Tensors& values) {
    return join(values, ", ", [&](Tensor x) {
      give_name(x, "");
      note_ranges(x.shape());
      return fmt::format("{}: {}", names_.at(x.value()), x.type());
    });
  }

  std::string operand(Tensor x) const {
    if (is_inline(x)) return spell(made_by<Constant>(x)->data);
    const auto found = names_.find(x.value());
    return found != names_.end() ? found->second : "%undefined";
  }

  // In an elementwise function, a scalar that has the dtype of the last named operand is a bare number.
  std::string operands(const Node& node) const {
    const auto named = std::find_if_not(node.operands.rbegin(), node.operands.rend(), is_inline);
    const bool has_neighbour = node.op.as<Elementwise>() != nullptr && named != node.operands.rend();
    return join(node.operands, "", [&, separator = " "](Tensor x) mutable {
      std::string text = operand(x);
      if (has_neighbour && is_inline(x) && x.type() == TensorType{named->dtype()})
        text = text.substr(text.find('{') + 1, text.find('}') - text.find('{') - 1);
      return std::exchange(separator, ", ") + text;
    });
  }

  void print(const Block& block, std::string_view title, const std::string& indent) {
    text_ += fmt::format("{}{}({}):\n", indent, title, definitions(block.parameters));
    for (const Node* node : block.nodes) print(*node, indent + "  ");
  }

  void print(const Node& node, const std::string& indent) {
    if (const auto* constant = node.op.as<Constant>()) {
      if (is_inline(node.results[0])) return;
      give_name(node.results[0], constant->label);
      text_ += fmt::format("{}{} = {}\n", indent, operand(node.results[0]), spell(constant->data));
      return;
    }
    note_ranges(sizes_in(node.op));
    const std::string results = node.results.empty() ? "" : definitions(node.results) + " = ";
    text_ += indent + results + head(node.op) + operands(node) + "\n";
    for (const Block& block : node.blocks) {
      print(block, "block", indent + "  ");
      text_ += fmt::format("{}    yield {}\n", indent, join(block.results, ", ", [&](Tensor x) { return operand(x); }));
    }
  }

  const Graph& graph_;
  std::string text_;
  std::unordered_map<const Value*, std::string> names_;
  std::unordered_set<std::string> taken_;
  std::map<std::string, Range> unusual_ranges_;
  std::unordered_map<std::string, int64_t> counts_;  // Of the names made from each wanted one.
};

}  // namespace

std::string to_text(const Graph& graph) { return Printer(graph).print(); }

}  // namespace torchport::ir
