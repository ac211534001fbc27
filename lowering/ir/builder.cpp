#include "lowering/ir/builder.h"

#include <algorithm>

#include "lowering/ir/folding.h"
#include "lowering/ir/ops/complex.h"
#include "lowering/ir/ops/control.h"

namespace torchport {
namespace ir {
namespace {

constexpr std::string_view kDataPrefix = "unknown_";

thread_local Builder* current_builder = nullptr;

size_t hash_node(const Op& op, Operands operands) {
  size_t hash = op.hash();
  for (const Tensor& operand : operands) hash = hash * 31 + std::hash<const Value*>()(operand.value());
  return hash;
}

template <class Item>
void add_once(std::vector<Item>& items, Item item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(std::move(item));
}

// Of two equal sizes, the one that says most and costs least at run time comes first.
int awkwardness(const Size& size) {
  const std::vector<Size> symbols = symbols_in(size);
  if (symbols.empty()) return 0;
  return (size.kind() == Size::Kind::kSymbol ? 1 : 2) + (std::ranges::any_of(symbols, is_data_dependent) ? 2 : 0);
}

}  // namespace

Builder::Builder(Graph& graph) : graph(graph), previous_(std::exchange(current_builder, this)) {}
Builder::~Builder() { current_builder = previous_; }

Builder& Builder::current() {
  require(current_builder != nullptr, "tensors can be made only while a graph is being built");
  return *current_builder;
}

Tensors Builder::add(const Op& op, Tensors operands, std::vector<Block> blocks) {
  if (std::optional<Tensor> split = apply_to_complex_parts(op, operands)) return {*split};
  TensorTypes types = op.infer(operands);
  if (types.size() == 1) {
    std::optional<Tensor> simpler = op.simplify(operands);
    if (!simpler) simpler = fold_if_small(op, operands, types[0]);
    if (simpler) return {simpler->as_number(false)};
  }
  const size_t hash = hash_node(op, operands);
  if (const Node* equal = op.has(kHasEffects) ? nullptr : find_equal(op, operands, hash)) return equal->results;
  const Node& node = append({op, std::move(operands), {}, std::move(blocks), origin, 0, hash}, std::move(types));
  offer(node);
  return node.results;
}

const Node& Builder::add_verbatim(const Op& op, Tensors operands, std::vector<Block> blocks) {
  TensorTypes types = op.infer(operands);
  const size_t hash = hash_node(op, operands);
  return append({op, std::move(operands), {}, std::move(blocks), origin, 0, hash}, std::move(types));
}

void Builder::keep(const Node& node) {
  scope_->block.nodes.push_back(&node);
  offer(node);
}

void Builder::offer(const Node& node) { scope_->not_yet_indexed.push_back(&node); }

const Node* Builder::find_equal(const Op& op, Operands operands, size_t hash) const {
  for (const Scope* scope = scope_; scope != nullptr; scope = scope->outer) {
    for (const Node* node : scope->not_yet_indexed) scope->nodes_by_hash.emplace(node->hash, node);
    scope->not_yet_indexed.clear();
    for (auto [next, end] = scope->nodes_by_hash.equal_range(hash); next != end; ++next) {
      const Node* node = next->second;
      if (std::ranges::equal(node->operands, operands, {}, &Tensor::value, &Tensor::value) && node->op == op)
        return node;
    }
  }
  return nullptr;
}

const Node& Builder::append(Node made, TensorTypes types) {
  Node* node = graph.heap.make(std::move(made));
  node->id = graph.id_count++;
  for (Tensor& operand : node->operands) operand = operand.as_number(false);
  for (TensorType& type : types)
    node->results.emplace_back(graph.heap.make(Value{std::move(type), node, graph.id_count++}));
  scope_->block.nodes.push_back(node);
  return *node;
}

Tensor Builder::new_value(TensorType type) {
  return Tensor(graph.heap.make(Value{std::move(type), nullptr, graph.id_count++}));
}

Size Builder::new_symbol(Range range, std::optional<Tensor> source) {
  for (const Scope* scope = scope_; source && scope != nullptr; scope = scope->outer)
    if (scope->symbols_by_source.contains(source->value())) return scope->symbols_by_source.at(source->value());
  Size symbol = Size::symbol(fmt::format("{}{}", kDataPrefix, graph.symbol_count++), range);
  if (source) scope_->symbols_by_source.emplace(source->value(), symbol);
  return symbol;
}

void Builder::within(Scope& scope, const std::function<void()>& build) {
  struct Restore {
    Scope*& current;
    Scope* earlier;
    ~Restore() { current = earlier; }
  } const restore{scope_, std::exchange(scope_, &scope)};
  build();
}

Tensors Builder::checked(Tensors results) {
  Condition all = true;
  for (const Condition& assumption : std::exchange(scope_->assumptions, {})) all = all & assumption;
  for (Tensor& result : results) result = result.as_number(false);
  if (!results.empty() && !certainly(all)) results[0] = emit(Check{}, {results[0], all});
  return results;
}

Block Builder::close(Scope& scope, Tensors results) {
  within(scope, [&] { scope.block.results = checked(std::move(results)); });
  return std::move(scope.block);
}

Block Builder::block(Tensors parameters, const std::function<Tensors()>& build) {
  Scope scope = open(std::move(parameters));
  Tensors results;
  within(scope, [&] { results = build(); });
  return close(scope, std::move(results));
}

bool is_data_dependent(const Size& symbol) { return symbol.name().starts_with(kDataPrefix); }

bool is_newer_than(const Size& symbol, int64_t count) {
  return is_data_dependent(symbol) && std::atoll(symbol.name().c_str() + kDataPrefix.size()) >= count;
}

Tensors emit_all(const Op& op, Tensors operands) { return Builder::current().add(op, std::move(operands)); }
Tensor emit(const Op& op, Tensors operands) { return emit_all(op, std::move(operands)).front(); }

}  // namespace ir

Size unify(const Size& a, const Size& b) {
  if (a == b) return a;
  const Condition same = equal(a, b);
  require(possibly(same), "sizes {} and {} should be equal", a, b);
  if (ir::Builder& builder = ir::Builder::current(); builder.is_at_top()) ir::add_once(builder.requirements, same);
  return ir::awkwardness(b) < ir::awkwardness(a) ? b : a;
}

Shape unify(const Shape& a, const Shape& b) {
  const auto may_be_equal = [](const Size& x, const Size& y) { return possibly(equal(x, y)); };
  require(std::ranges::equal(a, b, may_be_equal), "shapes {} and {} should be equal", a, b);
  Shape result;
  for (size_t axis = 0; axis < a.size(); ++axis) result.push_back(unify(a[axis], b[axis]));
  return result;
}

void assume(const Condition& condition) {
  require(possibly(condition), "this does not convert at these sizes");
  if (!certainly(condition)) ir::add_once(ir::Builder::current().scope().assumptions, condition);
}

void remark(std::string text) { ir::add_once(ir::Builder::current().graph.remarks, std::move(text)); }

}  // namespace torchport
