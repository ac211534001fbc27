// The list of operator families. Each is a file beside this one.
#include "lowering/evaluator/registry.h"

namespace torchport {

using Family = void(Registry& lower);

// Python itself.
Family lower_growing_lists;

// Tensors: making, viewing and indexing them.
Family lower_memory;

// Mathematics.

// Neural networks.

Registry standard_operators() {
  Registry registry;
  for (Family* family : {
           // Python itself. Growing lists come first, since the overloads for other lists refuse them.
           lower_growing_lists,

           // Tensors.
           lower_memory,

           // Mathematics.

           // Neural networks.
       })
    family(registry);
  return registry;
}

}  // namespace torchport
