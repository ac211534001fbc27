// Walks saved values, which may be shared, cyclic, or nested deeper than the stack could follow.
#pragma once

#include "graph/datum.h"

namespace torchport {

/// Calls `visit` on `root` and on each place within it, once. It may replace the value, and the new one is walked.
void visit_values(Datum& root, const std::function<void(Datum&)>& visit);

/// An attribute of an object that was saved as a dict of them. Null if there is no such thing.
const Datum* find_attribute(const Instance& object, std::string_view name);

/// Zeros in place of an example input: files record its type, but not its values.
TensorData example_tensor(DType dtype, Ints shape);

}  // namespace torchport
