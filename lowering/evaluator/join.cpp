#include "lowering/evaluator/join.h"

#include <algorithm>

#include "lowering/evaluator/view.h"
#include "lowering/ir/ops/control.h"

namespace torchport {
namespace {

constexpr int kMostTries = 64;

// What `cell` holds, as a value of its own.
Value copy_of(Cell& cell) {
  if (cell.contents.whole.is<const Lost*>()) return cell.contents.whole;
  if (cell.kind == Cell::Kind::kStorage) return make_view(View{&cell}.read());
  Cell* copy = Memory::current().make(cell.kind, cell.contents);
  copy->class_name = cell.class_name;
  return copy;
}

void fill_from(Cell& cell, const Value& copy) {
  if (copy.is<Unset>()) return;
  if (copy.is<const Lost*>()) return Memory::current().restore(cell, {.whole = copy});
  Cell& source = copy.is<View*>() ? *std::get<View*>(copy)->storage : *std::get<Cell*>(copy);
  Memory::current().restore(cell, source.contents);
  if (!source.contents.whole.is<const GrowingList*>()) return;
  for (Cell* held : source.possible_aliases)
    if (held->kind == Cell::Kind::kStorage) entangle(cell, *held);
}

// Flags and small numbers need no `If`: they are expressions of its condition.
std::optional<Value> choose_directly(const Condition& condition, const Boundary& boundary, const Value& a,
                                     const Value& b) {
  if (a.is<Condition>() && b.is<Condition>() && !boundary.encloses(a) && !boundary.encloses(b))
    return Condition(choose(condition, std::get<Condition>(a).bit(), std::get<Condition>(b).bit()));
  if (a.is<Size>() && b.is<Size>() && std::get<Size>(a).is_constant() && std::get<Size>(b).is_constant())
    return choose(condition, std::get<Size>(a), std::get<Size>(b));
  return std::nullopt;
}

}  // namespace

Outcome try_path(const Boundary& boundary, const Path& path) {
  ir::Builder& builder = ir::Builder::current();
  Outcome outcome{.scope = std::make_unique<ir::Scope>(builder.open())};
  const ir::Origin origin = builder.origin;
  outcome.changes = Memory::current().try_out(
      boundary.birth, [&] { builder.within(*outcome.scope, [&] { outcome.values = path(); }); });
  builder.origin = origin;
  return outcome;
}

void Join::revisit(Outcome& outcome, const std::function<void(Pattern&, const Value&)>& visit) {
  Memory& memory = Memory::current();
  ir::Builder& builder = ir::Builder::current();
  memory.try_out(boundary_.birth, [&] {
    for (const auto& [cell, contents] : outcome.changes) memory.restore(*cell, contents);
    builder.within(outcome.scope ? *outcome.scope : builder.scope(), [&] {
      for (size_t i = 0; i < values_.size(); ++i) visit(values_[i], outcome.values.at(i));
      for (auto& [cell, pattern] : cells_) visit(pattern, copy_of(*cell));
    });
  });
}

bool Join::cover(Outcome& a, Outcome& b) {
  values_.resize(a.values.size());
  for (const Outcome* outcome : {&a, &b})
    for (const auto& [cell, contents] : outcome->changes)
      if (known_cells_.insert(cell).second) cells_.emplace_back(cell, Pattern());
  for (bool is_first_round = true;; is_first_round = false) {
    bool changes = false;
    for (Outcome* outcome : {&a, &b})
      revisit(*outcome, [&](Pattern& pattern, const Value& value) { changes |= pattern.widen(value, boundary_); });
    if (!changes) return !is_first_round;
  }
}

Outcome Join::settle(Outcome& start, const std::function<std::vector<Value>(std::vector<Value>)>& pass) {
  ir::Builder& builder = ir::Builder::current();
  cover(start, start);
  for (int tries = 0; tries < kMostTries; ++tries) {
    Outcome outcome = try_path(boundary_, [&] {
      Tensors parameters;
      for (const TensorType& type : leaf_types()) parameters.push_back(builder.new_value(type));
      builder.scope().block.parameters = parameters;
      return pass(unpack(parameters));
    });
    if (!cover(start, outcome)) return outcome;
  }
  refuse("the types of the values that change here do not settle in {} passes", kMostTries);
}

std::vector<Leaf> Join::leaves() const {
  std::vector<Leaf> all;
  for (const Pattern& pattern : values_) pattern.add_leaves("", all);
  for (const auto& [cell, pattern] : cells_) pattern.add_leaves(std::string(cell->path), all);
  return all;
}

ir::TensorTypes Join::leaf_types() const {
  ir::TensorTypes types;
  for (const Leaf& leaf : leaves()) types.push_back(leaf.type);
  return types;
}

Tensors Join::pack(Outcome& outcome) {
  Tensors packed;
  revisit(outcome, [&](Pattern& pattern, const Value& value) { pattern.pack(value, packed); });
  return packed;
}

std::vector<Value> Join::unpack(std::span<const Tensor> leaves) const {
  std::vector<Value> values;
  for (const Pattern& pattern : values_) values.push_back(pattern.unpack(leaves));
  for (const auto& [cell, pattern] : cells_) fill_from(*cell, pattern.unpack(leaves));
  return values;
}

bool Join::has_mismatch() const {
  return std::ranges::any_of(values_, &Pattern::has_mismatch) ||
         std::ranges::any_of(cells_, [](const auto& entry) { return entry.second.has_mismatch(); });
}

std::vector<Value> join_branches(const Condition& condition, const Boundary& boundary, Outcome& then,
                                 Outcome& otherwise) {
  require(then.values.size() == otherwise.values.size(), "the two sides of a branch give different numbers of values");
  for (size_t i = 0; i < then.values.size(); ++i)
    if (const std::optional<Value> chosen = choose_directly(condition, boundary, then.values[i], otherwise.values[i]))
      then.values[i] = otherwise.values[i] = *chosen;

  ir::Builder& builder = ir::Builder::current();
  Join join(boundary);
  join.cover(then, otherwise);
  std::vector<ir::Block> blocks;
  for (Outcome* side : {&then, &otherwise}) blocks.push_back(builder.close(*side->scope, join.pack(*side)));
  return join.unpack(builder.add(ir::If{join.leaf_types()}, {condition}, std::move(blocks)));
}

}  // namespace torchport
