// The list of operator families. Each is a file beside this one.
#include "lowering/evaluator/registry.h"

namespace torchport {

using Family = void(Registry& lower);

// Python itself.
Family lower_growing_lists;

// Tensors: making, viewing and indexing them.
Family lower_memory;

// Mathematics.
Family lower_arithmetic, lower_logic, lower_functions, lower_reductions, lower_scans, lower_sorting, lower_counting,
    lower_distances, lower_losses;

// Neural networks.
Family lower_convolution, lower_pooling, lower_normalization, lower_resizing, lower_products, lower_dropout;

Registry standard_operators() {
  Registry registry;
  for (Family* family : {
           // Python itself. Growing lists come first, since the overloads for other lists refuse them.
           lower_growing_lists,

           // Tensors.
           lower_memory,

           // Mathematics.
           lower_arithmetic,
           lower_logic,
           lower_functions,
           lower_reductions,
           lower_scans,
           lower_sorting,
           lower_counting,
           lower_distances,
           lower_losses,

           // Neural networks.
           lower_convolution,
           lower_pooling,
           lower_normalization,
           lower_resizing,
           lower_products,
           lower_dropout,
       })
    family(registry);
  return registry;
}

}  // namespace torchport
