// What each input and output of an exported graph is for.
//
// The graph is a pure function: weights come in as arguments, and a write to a buffer comes out as a result. The
// signature tells those from what the user passes and gets.
#pragma once

#include "readers/json.h"

namespace torchport::exported {

struct Signature {
  struct Input {
    enum class Role : uint8_t { kUser, kParameter, kOtherWeight, kFixed, kToken };
    Role role;
    std::string name;                  // A weight's dotted path, or the user's name for it if that is known.
    std::vector<std::string> aliases;  // What else a guard may call it.
  };
  struct Output {
    enum class Role : uint8_t { kUser, kWeightUpdate, kInputUpdate, kToken };
    Role role;
    std::string name;  // What is updated, or the user's key or field.
  };

  // One for each of the graph's.
  std::vector<Input> inputs;
  std::vector<Output> outputs;
};

Signature read_signature(const Json& graph_module);

}  // namespace torchport::exported
