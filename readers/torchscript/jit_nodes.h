// Respells the nodes of PyTorch's own graph form, which bytecode and IR text keep and TorchScript source does not.
#pragma once

#include "readers/emitter.h"

namespace torchport::torchscript {

/// Adds the node as graph/aten.h would have it, and gives its `result_count` results.
Operands add_jit_node(aten::Node node, size_t result_count, Emitter& emitter);

}  // namespace torchport::torchscript
