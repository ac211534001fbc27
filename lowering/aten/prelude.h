// What a file of lowerings needs.
#pragma once

#include "lowering/evaluator/registry.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport {

using std::optional;

}  // namespace torchport
