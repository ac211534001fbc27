// Python values as text.
//
//   None  True  3  0.5  complex(0.0, 1.0)  "text"  b"bytes"  [1, 2]  (1,)  {"key": 1}
//   float32[2]{1.0, 2.0}      a tensor; a large one is float32[64,64]{...}, and has no values once it is parsed
//   qint8[2]{1, 2} quantized(scales, zero points, axis)
//   pkg.Class(arguments) with state
#pragma once

#include "graph/datum.h"
#include "graph/scanner.h"

namespace torchport {

/// What is nested too deep or repeated too often, as in a cycle, is shown as `...`.
std::string to_text(const Datum& datum);
Datum parse_datum(Scanner& in, Heap& heap);

/// A dotted name, which is quoted if it has other characters than Python's names may have.
std::string name_text(std::string_view name);
std::string parse_name(Scanner& in, std::string_view what);

/// Whether a tensor type, such as `float32[2]`, comes next.
bool at_tensor_type(Scanner in);

}  // namespace torchport
