// Reads a TorchScript graph as PyTorch prints it, with `print(module.graph)`.
//
//   graph(%x.1 : Tensor):
//     %1 : int = prim::Constant[value=2]()
//     %y : Tensor = aten::mul(%x.1, %1) # net.py:7:11
//     return (%y)
//
// The text has no weights, and no code but its own, so only a graph that needs neither can be converted.
#pragma once

#include "readers/model_file.h"

namespace torchport::ir_text {

void read_ir_text(const ModelFile& file, Model& model);

}  // namespace torchport::ir_text
