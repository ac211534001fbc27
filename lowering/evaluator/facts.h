// What is known to hold on the path being run, because a branch was taken or a check was passed.
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

class Facts {
 public:
  /// A guard is a check that the model makes. The output makes it too only if something here comes to rely on it.
  void add(const Condition& condition, bool is_guard = false);
  Condition decide(const Condition& condition) const;
  /// `value`, with any size of a tensor that the facts fix as that number. After `if x.size(0) == 1`, `x` can be
  /// squeezed.
  Value refine(const Value& value) const;

 private:
  struct Fact {
    Condition condition;
    bool is_guard;
  };
  Size refine(const Size& size) const;

  std::vector<Fact> facts_;
};

/// Named sizes are taken to be at least 1, which would answer `x.numel() == 0` wrongly for an empty input. So each has
/// a twin that may be 0, for such questions alone. This gives `size` in terms of the twins.
Size allowing_empty(const Size& size);
/// Gives the twins of an input's named sizes their values.
void define_empty_twins(Tensor input);
/// The way back.
Condition without_twins(const Condition& condition);

}  // namespace torchport
