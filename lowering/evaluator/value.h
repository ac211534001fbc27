// What the evaluator holds in place of a Python value: something partly known.
//
// An integer or a bool is an expression over sizes. A float is a number, or a scalar of the target IR. A list, dict or
// object has a known structure, whatever its items are. A tensor has a known rank and dtype.
#pragma once

#include "graph/datum.h"
#include "lowering/ir/tensor.h"

namespace torchport {

/// A variable that no path has assigned. It is never read.
struct Unset {};

/// A value that could not be worked out. What is computed from it is lost too, which is harmless unless it is needed.
struct Lost {
  std::optional<Diagnostic> reason;  // Unset if the fault has been reported already.
  uint64_t untyped_inputs = 0;       // While input types are being inferred, a bit for each that this comes from.
  const void* branch = nullptr;      // The `If` on sizes whose two sides could not be merged.
};

/// `Tensor` is a float that is known only at run time; a Python tensor is a `View`.
struct Value
    : std::variant<None, Condition, Size, double, Tensor, Complex, std::string_view, struct View*, struct Cell*,
                   const struct Maybe*, const struct GrowingList*, const TensorData*, Unset, const Lost*> {
  using variant::variant;
  Value(bool truth) : variant(Condition(truth)) {}  // NOLINT(google-explicit-constructor)
  Value(int64_t number) : variant(Size(number)) {}  // NOLINT(google-explicit-constructor)

  // Out of line, since they are long and every operator needs them.
  Value();
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  template <class T>
  bool is() const {
    return std::holds_alternative<T>(*this);
  }
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(this);
  }
  bool is_number() const { return is<Condition>() || is<Size>() || is<double>() || is<Tensor>() || is<Complex>(); }
};

/// An `Optional` that is None or not according to the data.
struct Maybe {
  Condition is_present;
  Value value;
};

/// What a cell holds at one time.
struct Contents {
  std::vector<Value> keys;  // Of a dict, or an object's attribute names.
  std::vector<Value> items;
  /// What stands in for the items: a storage's `Tensor` or saved `TensorData`, a `GrowingList`, or `Lost`.
  Value whole;
};

/// Everything that Python passes by reference. Change one only through `Memory`.
struct Cell {
  enum class Kind : uint8_t { kList, kTuple, kDict, kObject, kStorage };

  Kind kind;
  Contents contents;
  std::string_view class_name;  // Of an object or a named tuple.
  std::string_view path;        // Where the model keeps it, as `layer1.0.weight`.
  int64_t birth = 0;            // Counts up as cells are made; the model's own have 0.
  std::vector<Cell*> possible_aliases;
  mutable std::shared_ptr<struct KeyIndex> index;

  /// Refuses if they are not known one by one.
  const std::vector<Value>& items() const;
  /// The place of a key or an attribute. Refuses a key that is not known now.
  std::optional<size_t> find(const Value& key) const;
};

/// The cell of this kind that `value` is, or null.
Cell* cell_of(const Value& value, Cell::Kind kind);
/// Whether two values are certainly the same number, text or reference.
bool identical(const Value& a, const Value& b);
/// For messages: "an int", "float32[2,3]".
std::string describe(const Value& value);

/// Thrown in place of an `Error` when a lost value is used.
struct LostValueUsed : std::exception {
  explicit LostValueUsed(const Lost& lost) : lost(&lost) {}
  const Lost* lost;
};
/// Throws if `value` is lost.
void require_known(const Value& value);

}  // namespace torchport
