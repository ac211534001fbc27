// The list of operator families. Each is a file beside this one.
#include "lowering/evaluator/registry.h"

namespace torchport {

using Family = void(Registry& lower);

// Python itself.
Family lower_growing_lists;

// Tensors: making, viewing and indexing them.
Family lower_memory;

// Mathematics.
Family lower_arithmetic, lower_logic, lower_functions;

// Neural networks.

Registry standard_operators() {
  Registry registry;
  for (Family* family : {
           // Python itself. Growing lists come first, since the overloads for other lists refuse them.
           lower_growing_lists,

           // Tensors.
           lower_memory,

           // Mathematics.
           lower_arithmetic, lower_logic, lower_functions,

           // Neural networks.
       })
    family(registry);
  return registry;
}

}  // namespace torchport
