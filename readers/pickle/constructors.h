// The Python functions that we imitate when a pickle calls them. None of them reads a tensor's bytes.
#pragma once

#include "readers/pickle/pickle.h"

namespace torchport {

struct PickledCall {
  std::string_view name;
  std::span<const Datum> arguments;
  const PickleContext& context;

  const Datum& operator[](size_t index) const {
    require(index < arguments.size(), "the pickle is corrupted: `{}` is given too few arguments", name);
    return arguments[index];
  }
  Heap& heap() const { return context.model.heap; }
};

using Imitation = Datum (*)(const PickledCall&);

/// What a global stands for. It is noted in the model's `pickled_globals`.
Datum find_global(std::string_view module, std::string_view name, Model& model);

// These give null for a name that we do not know.
Imitation find_constructor(std::string_view name);
/// A `__setstate__`, whose arguments are the items of the state and whose result replaces the object.
Imitation find_state_setter(std::string_view name);

/// The dtype of a class such as `torch.FloatStorage` or `torch.cuda.HalfTensor`.
std::optional<DType> dtype_of_class(std::string_view name);

}  // namespace torchport
