#include "lowering/evaluator/memory.h"

namespace torchport {
namespace {

thread_local Memory* current_memory = nullptr;

}  // namespace

Memory::Memory() : previous_(std::exchange(current_memory, this)) {}
Memory::~Memory() { current_memory = previous_; }

Memory& Memory::current() {
  require(current_memory != nullptr, "values can be made only while a model is being evaluated");
  return *current_memory;
}

Cell* Memory::make(Cell::Kind kind, Contents contents) {
  return heap.make(Cell{.kind = kind, .contents = std::move(contents), .birth = tick()});
}

void Memory::save(Cell& cell) {
  if (!is_local(cell.birth) && logs_.back().saved.insert(&cell).second)
    logs_.back().before.emplace_back(&cell, cell.contents);
}

Contents& Memory::write(Cell& cell) {
  save(cell);
  if (cell.possible_aliases.empty()) return cell.contents;
  const Error unclear =
      Error("this value may or may not have been changed by an earlier in-place write")
          .note("whether the two share memory depends on strides or on a branch taken at run time")
          .help("`clone()` the value before it is written to, or give every size in `--input` as a number");
  const Lost* lost = make_lost({unclear.diagnostics[0]});
  std::unordered_set<const Cell*> seen{&cell};
  for (std::vector<Cell*> pending = cell.possible_aliases; !pending.empty();) {
    Cell* alias = pending.back();
    pending.pop_back();
    // A list may stand for tensors that it holds, but a change to the list does nothing to them.
    const bool is_held = alias->kind == Cell::Kind::kStorage && cell.kind != Cell::Kind::kStorage;
    if (is_held || !seen.insert(alias).second) continue;
    restore(*alias, {.whole = lost});
    pending.insert(pending.end(), alias->possible_aliases.begin(), alias->possible_aliases.end());
  }
  return cell.contents;
}

void Memory::set_item(Cell& dict_or_object, const Value& key, Value item) {
  const std::optional<size_t> place = dict_or_object.find(key);
  Contents& contents = write(dict_or_object);
  if (!place) contents.keys.push_back(key);
  (place ? contents.items[*place] : contents.items.emplace_back()) = std::move(item);
}

void Memory::erase_item(Cell& dict, size_t place) {
  Contents& contents = write(dict);
  for (std::vector<Value>* column : {&contents.keys, &contents.items})
    column->erase(column->begin() + static_cast<ptrdiff_t>(place));
  dict.index.reset();
}

void Memory::restore(Cell& cell, Contents contents) {
  save(cell);
  cell.contents = std::move(contents);
  cell.index.reset();
}

Snapshot Memory::try_out(int64_t horizon, const std::function<void()>& body) {
  logs_.push_back({horizon});
  const auto undo = [&] {
    Snapshot changes = std::move(logs_.back().before);
    logs_.pop_back();
    for (auto& [cell, contents] : changes) {
      std::swap(cell->contents, contents);
      cell->index.reset();
    }
    return changes;
  };
  try {
    body();
  } catch (...) {
    undo();
    throw;
  }
  return undo();
}

void entangle(Cell& a, Cell& b) {
  a.possible_aliases.push_back(&b);
  b.possible_aliases.push_back(&a);
}

Value make_list(std::vector<Value> items) {
  return Memory::current().make(Cell::Kind::kList, {.items = std::move(items)});
}
Value make_tuple(std::vector<Value> items) {
  return Memory::current().make(Cell::Kind::kTuple, {.items = std::move(items)});
}
Value make_text(std::string text) { return Memory::current().heap.text(std::move(text)); }
const Lost* make_lost(Lost lost) { return Memory::current().heap.make(std::move(lost)); }

}  // namespace torchport
