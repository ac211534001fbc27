// The list of operator families. Each is a file beside this one.
#include "lowering/evaluator/registry.h"

namespace torchport {

using Family = void(Registry& lower);

// Python itself.
Family lower_growing_lists, lower_numbers, lower_lists, lower_dicts, lower_strings, lower_runtime;

// Tensors: making, viewing and indexing them.
Family lower_memory, lower_properties, lower_factories, lower_views, lower_splitting, lower_joining, lower_padding;
Family lower_indexing, lower_scatter, lower_embedding, lower_random, lower_prims;

// Mathematics.
Family lower_arithmetic, lower_logic, lower_functions, lower_reductions, lower_scans, lower_sorting, lower_counting,
    lower_distances, lower_losses, lower_complex, lower_fourier, lower_special, lower_norms;

// Neural networks.
Family lower_attention, lower_einsum, lower_linear_algebra, lower_sampling, lower_recurrent;
Family lower_convolution, lower_pooling, lower_normalization, lower_resizing, lower_products, lower_dropout;

// Quantized and prepacked layers.
Family lower_packed, lower_quantized_conversions, lower_static_layers, lower_dynamic_layers;

Registry standard_operators() {
  Registry registry;
  for (Family* family : {
           // Python itself. Growing lists come first, since the overloads for other lists refuse them.
           lower_growing_lists,
           lower_numbers,
           lower_lists,
           lower_dicts,
           lower_strings,
           lower_runtime,

           // Tensors.
           lower_memory,
           lower_properties,
           lower_factories,
           lower_views,
           lower_splitting,
           lower_joining,
           lower_padding,
           lower_indexing,
           lower_scatter,
           lower_embedding,
           lower_random,
           lower_prims,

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
           lower_complex,
           lower_fourier,
           lower_special,
           lower_norms,

           // Neural networks.
           lower_attention,
           lower_einsum,
           lower_linear_algebra,
           lower_sampling,
           lower_recurrent,
           lower_convolution,
           lower_pooling,
           lower_normalization,
           lower_resizing,
           lower_products,
           lower_dropout,

           // Quantized and prepacked layers.
           lower_packed,
           lower_quantized_conversions,
           lower_static_layers,
           lower_dynamic_layers,
       })
    family(registry);
  return registry;
}

}  // namespace torchport
