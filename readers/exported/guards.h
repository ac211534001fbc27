// The conditions on input sizes under which an exported program holds.
#pragma once

#include <map>

#include "readers/emitter.h"
#include "readers/json.h"

namespace torchport::exported {

/// The user's inputs, under every name that a guard may use.
using NamedInputs = std::map<std::string, aten::ValueId>;

/// Sets the function's guards. One that we cannot express raises an exception there instead, so that the program is
/// refused but its file can still be opened.
void read_guards(const Json& program, const NamedInputs& inputs, aten::Function& function, Emitter& out, Heap& heap);

}  // namespace torchport::exported
