#include "lowering/evaluator/layout.h"

#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/movement.h"

namespace torchport {
namespace {

Shape dense_strides(const Shape& shape) {
  Shape strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis) strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

// A reshape can only divide up each run of axes that is dense in itself.
std::optional<Shape> reshaped_strides(const Shape& from, const Shape& strides, const Shape& to) {
  Shape result(to.size(), 1);
  int64_t next = std::ssize(to) - 1;
  for (int64_t axis = std::ssize(from) - 1; axis >= 0;) {
    while (axis > 0 && from[axis] == 1) --axis;
    const Size unit = strides[axis];
    Size run = 1;
    for (; axis >= 0 && (from[axis] == 1 || strides[axis] == unit * run); --axis) run *= from[axis];
    Size taken = 1;
    for (; next >= 0 && taken != run; taken *= to[next--]) result[next] = unit * taken;
    if (taken != run) return std::nullopt;
  }
  return result;
}

}  // namespace

Layout Layout::of(const Shape& shape, Shape strides) {
  require(shape.size() == strides.size(), "{} and the strides {} differ in length", shape, strides);
  const Shape dense = dense_strides(shape);
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] != 1 && strides[axis] != dense[axis] && product(shape) != 0)
      return {Kind::kStrided, std::move(strides)};
  return {};
}

std::optional<Shape> Layout::strides_for(const Shape& shape) const {
  if (kind == Kind::kUnknown) return std::nullopt;
  return is_contiguous() ? dense_strides(shape) : strides;
}

std::optional<Layout> Layout::after(const ir::Op& op, const Shape& from, const Shape& to) const {
  const bool is_reshape = op.as<ir::Reshape>() != nullptr;
  if (is_reshape && is_contiguous()) return *this;
  if (kind == Kind::kUnknown) return is_reshape ? std::nullopt : std::optional(*this);
  const Shape before = *strides_for(from);
  Shape now = before;
  if (is_reshape) {
    const std::optional<Shape> found = reshaped_strides(from, before, to);
    if (!found) return std::nullopt;
    now = *found;
  } else if (const auto* transpose = op.as<ir::Transpose>()) {
    for (size_t axis = 0; axis < now.size(); ++axis) now[axis] = before[transpose->order[axis]];
  } else if (const auto* slice = op.as<ir::Slice>()) {
    now[slice->axis] *= slice->step;
  } else if (const auto* gather = op.as<ir::Gather>()) {
    if (to.size() >= from.size()) return unknown();
    now.erase(now.begin() + gather->axis);
  } else if (op.as<ir::Broadcast>() != nullptr) {
    now.insert(now.begin(), to.size() - from.size(), 0);
    for (size_t i = 1; i <= from.size(); ++i)
      if (from[from.size() - i] != to[to.size() - i]) now[to.size() - i] = 0;
  }
  return of(to, std::move(now));
}

}  // namespace torchport
