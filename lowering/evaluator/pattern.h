// What several values have in common, and the tensors that tell them apart.
//
// The two sides of a branch, the passes of a loop and the calls of a model with state each bring different values to
// one variable. A pattern starts as the first of them and is widened until it covers all. Whatever it then leaves open
// is a leaf: a tensor that the `If` or `Loop` carries. `(2, x, None)` with `(2, y, z)` has the leaves "x or y",
// "whether there is a third", and "z".
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

/// Tells what was made inside a run-time block, and so can leave it only as a leaf.
struct Boundary {
  int64_t birth = 0;
  int64_t symbol_count = 0;
  bool input_sizes_vary = false;  // They do from one call to the next.
  const void* branch = nullptr;   // For `Lost`.

  /// Of a block that is about to start.
  static Boundary here();
  bool encloses(const Size& size) const;
  bool encloses(const Value& value) const;
};

struct Leaf {
  std::string name;
  TensorType type;
};

class Pattern {
 public:
  /// Gives whether it changed. It may forget earlier values as it does, so offer all again until none changes it.
  bool widen(const Value& value, const Boundary& boundary, int depth = 0);

  /// Each size that is open is a new symbol.
  void add_leaves(const std::string& name, std::vector<Leaf>& leaves) const;
  /// Adds the leaves of a value that the pattern covers.
  void pack(const Value& value, Tensors& leaves);
  /// The value that the first of `leaves` stand for. Takes those off.
  Value unpack(std::span<const Tensor>& leaves) const;

  /// Whether some values had nothing in common.
  bool has_mismatch() const;

 private:
  enum class Kind : uint8_t { kUnset, kFixed, kLost, kTensor, kNumber, kItems, kOptional, kGrowing };

  /// A size or an integer: always the same, or else at least `least`.
  struct Extent {
    std::optional<Size> exact;
    int64_t least = 1;

    bool is_open() const { return !exact; }
    bool widen(const Size& size, const Boundary& boundary);
  };

  void open_like(const Value& value);
  bool widen_leaf(const TensorType& type, const Boundary& boundary);
  bool widen_items(Cell& cell, const Boundary& boundary, int depth);
  bool widen_growing(Cell& list, const Boundary& boundary);
  bool lose(const Value& value, const Boundary& boundary);
  std::optional<int64_t> ragged_axis() const;
  TensorType smallest_type() const;
  void pack_growing(const Value& value, Tensors& leaves) const;
  Value tied_to_sources(Cell* cell, Value value) const;

  Kind kind_ = Kind::kUnset;
  Value value_;  // The fixed value or the loss, and otherwise an example.
  DType dtype_ = kFloat32;
  std::vector<Extent> sizes_;
  Extent integer_;
  bool is_contiguous_ = true;
  bool is_mismatch_ = false;
  std::vector<Pattern> parts_;     // The items, the value if present, or the one pattern of a growing list's items.
  std::vector<Cell*> sources_;     // What the value may really be.
  const Lost* failure_ = nullptr;  // A fault that was reported, met while packing.
};

}  // namespace torchport
