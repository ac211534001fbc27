// The evaluator's heap, with an undo log.
//
// Both sides of a run-time branch must start from the same memory, and a loop's body is tried several times. So every
// write goes through `write`, which first saves what an older cell held, and a block's writes can be taken back.
#pragma once

#include <unordered_set>

#include "lowering/evaluator/value.h"

namespace torchport {

/// Some cells, each with what it held at one time.
using Snapshot = std::vector<std::pair<Cell*, Contents>>;

/// The thread's current memory for as long as it lives.
class Memory {
 public:
  Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;
  ~Memory();
  static Memory& current();

  Cell* make(Cell::Kind kind, Contents contents);
  /// The contents, to be changed. Whatever may or may not be the same cell is lost.
  Contents& write(Cell& cell);
  void set_item(Cell& dict_or_object, const Value& key, Value item);
  void erase_item(Cell& dict, size_t place);
  /// Sets the contents with no effect on aliases, for writes that have been through `write` once already.
  void restore(Cell& cell, Contents contents);

  /// Runs `body` and takes back its writes to cells born before `horizon`. Gives what they held at its end.
  Snapshot try_out(int64_t horizon, const std::function<void()>& body);
  /// The birth of the next cell.
  int64_t now() const { return clock_; }
  /// Whether something born then was made inside the innermost `try_out`.
  bool is_local(int64_t birth) const { return logs_.empty() || birth >= logs_.back().horizon; }
  int64_t tick() { return clock_++; }

  Heap heap;

 private:
  struct Log {
    int64_t horizon;
    Snapshot before;
    std::unordered_set<const Cell*> saved;
  };
  void save(Cell& cell);

  Memory* previous_;
  std::vector<Log> logs_;
  int64_t clock_ = 1;
};

/// Records that two cells may be one, according to strides or to a branch.
void entangle(Cell& a, Cell& b);

Value make_list(std::vector<Value> items);
Value make_tuple(std::vector<Value> items);
Value make_text(std::string text);
const Lost* make_lost(Lost lost);

}  // namespace torchport
