// What Python's lists, tuples and strings have in common.
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

/// `index` counted from the front. Refuses one that is out of range.
int64_t checked_index(int64_t index, size_t length);
/// The places that `start:end:step` picks.
Ints sliced_places(size_t length, std::optional<int64_t> start, std::optional<int64_t> end, int64_t step);
/// `length` as a number. Refuses a list or string that is longer than any real program makes.
size_t checked_length(const Size& length);
/// Python's `a == b`.
Condition equal_values(const Value& a, const Value& b);

}  // namespace torchport
