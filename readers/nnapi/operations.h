// NNAPI's operations as aten operators, with the meaning that they have on a phone.
#pragma once

#include "readers/nnapi/tensors.h"

namespace torchport::nnapi {

/// Emits the operation, and sets its output among `tensors`.
void translate(const Blob::Operation& operation, Tensors& tensors);

}  // namespace torchport::nnapi
