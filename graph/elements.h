// Converts elements between real dtypes, as PyTorch's `to` does.
#pragma once

#include "graph/dtype.h"
#include "graph/storage.h"

namespace torchport {

/// Writes each element of `from` to `to`. Neither needs to be aligned.
void convert_elements(Bytes from, DType from_dtype, uint8_t* to, DType to_dtype);

}  // namespace torchport
