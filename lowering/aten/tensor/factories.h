// What the operators that make new tensors share.
#pragma once

#include "lowering/aten/prelude.h"

namespace torchport {

using MaybeDType = optional<DType>;

/// A factory's schema, from all that comes before its keywords. Of the usual ones, the lowering takes only the dtype.
inline std::string factory(std::string_view start, std::string_view own_keywords = "") {
  return fmt::format("{}, *, {}ScalarType? dtype=None, **options, bool requires_grad=False) -> Tensor", start,
                     own_keywords);
}

}  // namespace torchport
