#include "converter/inspect/drawing.h"

#include <set>
#include <unordered_map>

#include "converter/inspect/tree.h"
#include "graph/datum_text.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/target.h"

namespace torchport {
namespace {

bool is_one_operator(const ir::Origin& a, const ir::Origin& b) {
  return a.location.map != nullptr && a.location.map == b.location.map && a.location.position == b.location.position &&
         a.module == b.module && a.op == b.op;
}

std::string constant_text(const ir::Constant& constant) {
  if (!constant.label.empty()) return fmt::format("{}: {}", constant.label, constant.data.type());
  return constant.data.rank() == 0 ? to_text(Datum(&constant.data)) : to_string(constant.data.type());
}

class Drawer {
 public:
  explicit Drawer(Sources& sources) : sources_(sources) {}

  std::vector<Inspection::Node> run(const ir::Graph& graph) {
    for (size_t i = 0; i < graph.input_names.size(); ++i) {
      start({.op = "input", .name = graph.input_names[i]});
      define({graph.body.parameters[i]});
    }
    draw(graph.body, {});
    for (size_t i = 0; i < graph.output_names.size(); ++i) {
      start({.op = "output", .name = graph.output_names[i]});
      use({graph.body.results[i]});
    }
    return std::move(nodes_);
  }

 private:
  void draw(const ir::Block& block, const Scope& around) {
    ir::Origin previous;
    for (const ir::Node* node : block.nodes) {
      if (node->op.as<ir::Constant>() != nullptr) continue;
      const ir::Origin& origin = node->origin;
      const Scope scope = around.of_module(origin.module);
      for (size_t i = 0; i < node->blocks.size(); ++i)
        draw_inner(node->blocks[i], node->operands, scope.of_block(i, node->blocks.size()));
      // With no location, nothing tells where one operator ends and the next starts.
      const std::string_view op = origin.location.map != nullptr ? origin.op : name_of(node->op);
      if (!node->blocks.empty() || !is_one_operator(previous, origin))
        start({.op = std::string(op), .scope = scope.path, .source = sources_.find(origin.location)});
      use(node->operands);
      for (const ir::Block& inner : node->blocks) use(inner.results);
      define(node->results);
      previous = origin;
    }
  }

  void draw_inner(const ir::Block& block, const Tensors& initial, const Scope& scope) {
    if (!block.parameters.empty()) {
      start({.op = "input", .name = "each pass", .scope = scope.path});
      use(initial);
      define(block.parameters);
    }
    draw(block, scope);
  }

  void start(Inspection::Node node) {
    nodes_.push_back(std::move(node));
    used_here_.clear();
  }

  int current() const { return static_cast<int>(nodes_.size()) - 1; }

  void define(const Tensors& values) {
    for (const Tensor value : values) makers_[value.value()] = current();
  }

  // A node's results are the values that leave it.
  void use(const Tensors& values) {
    for (const Tensor value : values) {
      const auto* constant = ir::made_by<ir::Constant>(value);
      const int maker = constant != nullptr ? kNowhere : makers_.at(value.value());
      if (maker == current() || !used_here_.insert(value.value()).second) continue;
      const std::string text = constant != nullptr ? constant_text(*constant) : to_string(value.type());
      nodes_.back().operands.push_back({text, maker});
      if (maker != kNowhere && used_.insert(value.value()).second) nodes_[maker].results.push_back(text);
    }
  }

  Sources& sources_;
  std::vector<Inspection::Node> nodes_;
  std::unordered_map<const ir::Value*, int> makers_;
  std::set<const ir::Value*> used_;
  std::set<const ir::Value*> used_here_;
};

}  // namespace

std::vector<Inspection::Node> draw_lowered(const ir::Graph& graph, Sources& sources) {
  return Drawer(sources).run(graph);
}

Scope Scope::of_module(std::string_view inner) const {
  if (inner == module) return *this;
  const bool is_below = inner.starts_with(module + ".");
  return {dotted(path, is_below ? inner.substr(module.size() + 1) : inner), std::string(inner)};
}

Scope Scope::of_block(size_t index, size_t block_count) const {
  if (block_count == 1) return {dotted(path, "(loop)"), module};
  return {dotted(path, index == 0 ? "(then)" : "(else)"), module};
}

}  // namespace torchport
