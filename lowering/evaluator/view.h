// Python's tensors, which can share memory and be written to, on top of an IR that allows neither.
//
// A storage is a cell that holds one value of the IR. A view is a path from it, such as "transpose, then slice". To
// read a view is to follow the path from whatever the storage holds now; to write one is to go back along the path,
// making a new value for the storage. So a write reaches every alias without our ever listing them.
//
// No operator spells out its path. Its ordinary lowering is run on a stand-in, and the nodes that it makes are the
// path.
#pragma once

#include "lowering/evaluator/layout.h"
#include "lowering/evaluator/value.h"

namespace torchport {

/// The last step of a path. Its node's first operand is to be replaced by what the steps before it give.
struct Step {
  const Step* before;
  const ir::Node* node;
};

struct View {
  Cell* storage;
  const Step* path = nullptr;  // None for a whole storage.
  TensorType type;
  Layout layout;
  const View* base = nullptr;  // The whole storage, as it was first laid out; none if this is that.
  int64_t birth = 0;
  // What this view showed when the storage held `cached_for`.
  mutable Tensor cached;
  mutable const ir::Value* cached_for = nullptr;

  Tensor read() const;
  void write(Tensor value) const;
  const View& whole() const { return base != nullptr ? *base : *this; }
  /// How many elements into the storage this starts. Refuses if strides on the way are not known.
  Size storage_offset() const;
};

/// A tensor with memory of its own.
View* make_view(Tensor value, Layout layout = {});
/// A tensor from the file, which becomes a constant when it is read.
View* make_view(const TensorData& saved, std::string_view path);
/// A copy of `source` that may really be the same memory.
View* make_possible_alias(const View& source, Tensor value, Layout layout);

/// `source` with its contents hidden, for a lowering to be run on.
View* make_stand_in(const View& source);
/// The view of `source` that `result` is of its stand-in; null if the lowering did more than rearrange it.
/// If it `may_copy`, as `reshape` does, it is a view only where the strides allow.
View* derive_view(const View& source, const View& stand_in, Tensor result, bool may_copy);
/// Both steps at once, for a lowering that makes views by itself.
View* view_through(const View& source, const std::function<Tensor(Tensor)>& rearrange);

}  // namespace torchport
