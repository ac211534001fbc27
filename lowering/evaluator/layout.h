// How a tensor lies in memory.
//
// The target IR has no strides, but they show through in one place: `reshape` and `contiguous` give a view if they can
// and a copy if not, and a later write reaches the original only in the first case.
#pragma once

#include "lowering/ir/op.h"

namespace torchport {

struct Layout {
  enum class Kind : uint8_t { kContiguous, kStrided, kUnknown };
  Kind kind = Kind::kContiguous;
  Shape strides;  // For `kStrided`.

  static Layout of(const Shape& shape, Shape strides);
  static Layout unknown() { return {Kind::kUnknown}; }
  bool is_contiguous() const { return kind == Kind::kContiguous; }
  std::optional<Shape> strides_for(const Shape& shape) const;

  /// The layout once `op` has turned the shape `from` into `to` without copying. Nothing if it might have to copy.
  std::optional<Layout> after(const ir::Op& op, const Shape& from, const Shape& to) const;
};

}  // namespace torchport
