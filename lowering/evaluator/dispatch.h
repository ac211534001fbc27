// Calls an operator by name: picks the overload, and gives the results their place in memory.
//
// This is also where the variants that have no definition of their own come from. `add_` and `add(out=)` are `add` and
// then a write; `view_copy` is `view` and then a copy.
#pragma once

#include "lowering/evaluator/registry.h"
#include "lowering/evaluator/schema.h"

namespace torchport {

struct Call {
  std::string_view op;
  std::string_view overload;
  std::vector<Argument> arguments;
};

class Dispatcher {
 public:
  Dispatcher(const Registry& registry, std::optional<int64_t> file_version)
      : registry_(registry), file_version_(file_version) {}

  /// Refuses an operator that has no definition in any form.
  void require_defined(std::string_view op) const;
  Value call(const Call& call) const;

 private:
  struct Match {
    const Registry::Overload* overload;
    std::vector<Value> values;
  };
  std::optional<Match> match(std::string_view op, const Call& call) const;
  static Value call_in_place(const Match& functional, View& target);

  const Registry& registry_;
  std::optional<int64_t> file_version_;
};

/// Whether the call changes one of its arguments.
bool has_effects(const Call& call);

}  // namespace torchport
