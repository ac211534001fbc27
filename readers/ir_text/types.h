// The types of printed graphs, which are spelled unlike Python's: `int[]`, `Tensor?`, `(int, float)`, `Float(2, 3)`.
#pragma once

#include "graph/aten.h"
#include "graph/scanner.h"

namespace torchport::ir_text {

struct PrintedType {
  aten::Type type;
  // What a trace saw of a tensor.
  std::optional<DType> dtype;
  std::optional<Ints> shape;
};

PrintedType parse_type(Scanner& in);

}  // namespace torchport::ir_text
