// Reads sizes and types as `to_string` writes them.
#pragma once

#include "graph/scanner.h"
#include "graph/tensor_type.h"

namespace torchport {

/// Gives the size that a name stands for. It may read on from the scanner, as for `x.size()[0]`.
using SymbolReader = std::function<Size(std::string_view name)>;
Size input_symbol(std::string_view name);

/// Python's integer expressions with `+ - * // %`, comparisons, `and`, `or`, `min` and `max`, and C's `a ? b : c`.
Size parse_size(Scanner& in, const SymbolReader& read_symbol = input_symbol);
Shape parse_shape(Scanner& in, const SymbolReader& read_symbol = input_symbol);
TensorType parse_tensor_type(Scanner& in, const SymbolReader& read_symbol = input_symbol);

}  // namespace torchport
