// Puts the elements of a strided tensor in row-major order, quickly and in flat memory.
//
// Nearly every weight of a transformer is transposed on its way out. Each row of the result then needs a little of
// every row of the source, so a large one is made a band of rows at a time, and for each band the source is read
// through one window after another.
#pragma once

#include "graph/tensor_data.h"

namespace torchport {

/// `source` is the tensor's loaded storage.
void stream_strided(const TensorData& data, const Buffer& source, const Sink& sink);

}  // namespace torchport
