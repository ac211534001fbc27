// The Python values that a model file holds: numbers, text, tensors, containers and objects.
//
// Saved values may be shared, nested very deep, or cyclic. So a `Datum` owns nothing: whatever is larger than a number
// lives in a `Heap`, and is freed with it.
#pragma once

#include <variant>

#include "graph/tensor_data.h"

namespace torchport {

struct None {
  friend bool operator==(None, None) = default;
};

struct Complex {
  double real = 0;
  double imag = 0;
  friend bool operator==(Complex, Complex) = default;
};

/// A device is its name as text, and a dtype, layout or memory format is TorchScript's integer for it.
struct Datum : std::variant<None, bool, int64_t, double, Complex, std::string_view, Bytes, const TensorData*,
                            struct Sequence*, struct Mapping*, struct Instance*> {
  using variant::variant;

  template <class T>
  const T* get_if() const {
    return std::get_if<T>(this);
  }
  /// The value, or a refusal that says what `what` turned out to be.
  template <class T>
  T as(std::string_view what) const {
    if (const T* value = get_if<T>()) return *value;
    mismatch(what, Datum(std::in_place_type<T>).index());
  }
  /// Likewise, the items of a list or tuple that has at least `fewest`.
  const std::vector<Datum>& items(std::string_view what, size_t fewest = 0) const;
  Ints integers(std::string_view what) const;
  bool is_none() const { return index() == 0; }

 private:
  [[noreturn]] void mismatch(std::string_view what, size_t wanted) const;
};

/// A list, or a tuple.
struct Sequence {
  std::vector<Datum> items;
  bool is_tuple = false;
};

/// A dict, in the order of insertion.
struct Mapping {
  std::vector<std::pair<Datum, Datum>> items;

  const Datum* find(std::string_view key) const;
};

/// An object: a module, an instance of a TorchScript class, or the inert record of a call that was not made.
struct Instance {
  std::string_view class_name;   // Qualified, as `__torch__.models.Net` or `argparse.Namespace`.
  std::vector<Datum> arguments;  // What the class was called with. An enum's one argument is its value.
  std::optional<Datum> state;    // A `Mapping` of the attributes, unless the class has a `__setstate__` that takes it.
};

class Heap {
 public:
  template <class T>
  T* make(T value) {
    const auto made = std::make_shared<T>(std::move(value));
    keep(made);
    return made.get();
  }
  std::string_view text(std::string value) { return *make(std::move(value)); }
  void keep(std::shared_ptr<const void> owner) { owned_.push_back(std::move(owner)); }

 private:
  std::vector<std::shared_ptr<const void>> owned_;
};

}  // namespace torchport
