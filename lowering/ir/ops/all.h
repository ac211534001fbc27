// The list of all operations, by which the parser knows them.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// A new operation with default attributes. An elementwise one goes by its function's name.
Op op_named(std::string_view name);

}  // namespace torchport::ir
