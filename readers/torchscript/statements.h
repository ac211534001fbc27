// Turns a TorchScript function into SSA form.
//
// Control flow is already structured, so no dominators are needed: the variables that an `if` assigns become its
// results, and those that a loop assigns are carried round it.
#pragma once

#include "readers/torchscript/expressions.h"

namespace torchport::torchscript {

aten::Function compile_function(std::string name, const FunctionSyntax& syntax, const Context& context);

}  // namespace torchport::torchscript
