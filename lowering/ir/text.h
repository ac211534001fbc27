// The target IR as text, for `--dump ir` and for tests.
//
//   range unknown_0 [0,1]                       a symbol whose range is not the usual one
//   guard n>=2
//   graph(%x: float32[n,4], %p: bool[]):
//     %fc.bias = float32[4]{1.0, 2.0, 3.0, 4.0}   a weight; other small constants stand among the operands
//     %0: float32[n,4] = sub 1.0, %x
//     %y: float32[4,n] = if %p
//       block():
//         %1: float32[4,n] = transpose(order=[1,0]) %0
//         yield %1
//       block():
//         ...
//     return %y, %x as copy
//
// The parser needs result types only where an operation cannot infer them, and checks those that are given. A target's
// own operators, which legalization leaves, are only printed.
#pragma once

#include "lowering/ir/graph.h"

namespace torchport::ir {

std::string to_text(const Graph& graph);
Graph parse_graph(std::string_view text);

}  // namespace torchport::ir
