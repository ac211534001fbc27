// What a node of the target IR does.
//
// An operation is a plain struct of attributes, and everything about it is a member of that struct:
//
//   kName                      its name in text
//   fields()                   its attributes by name, which is how it is printed, parsed and compared
//   infer(operands)            its shape rule: one result type, or a vector of them
//   simplify(operands)         optional: an equal value that is cheaper, if there is one
//   fold(constants, type)      optional: its result on known operands
//   expand(operands)           optional: the same thing in simpler operations, for a target that lacks it
//   kTraits                    optional
//
// One without `expand` is a primitive, and each target must have it. `Op` holds any such struct.
#pragma once

#include <variant>

#include "lowering/ir/tensor.h"

namespace torchport::ir {

using Operands = std::span<const Tensor>;
using Constants = std::span<const TensorData>;
using TensorTypes = std::vector<TensorType>;

/// An enum attribute, with the names of its values separated by spaces.
struct Choice {
  template <class Enum>
    requires(sizeof(Enum) == 1)
  Choice(Enum* chosen, std::string_view names) : value(reinterpret_cast<uint8_t*>(chosen)), names(names) {}
  uint8_t* value;
  std::string_view names;
};

struct Field {
  std::string_view name;
  std::variant<bool*, int64_t*, double*, std::string*, DType*, Size*, Ints*, Shape*, std::vector<double>*,
               std::vector<std::string>*, TensorTypes*, TensorData*, Choice>
      value;
};
using Fields = std::vector<Field>;

enum Trait : uint8_t {
  kIsLinear = 1,    // Acts on the real and imaginary parts of complex operands separately.
  kMovesData = 3,   // Only picks elements of its first operand, or of all for `concat`; so it is also linear.
  kHasEffects = 4,  // Two such nodes are never the same one: it is random, has blocks, or is the user's own.
};

/// The members of an operation's struct, behind plain pointers. Those that it lacks are null.
struct OpKind {
  std::string_view name;
  uint8_t traits = 0;
  Fields (*fields)(void*) = nullptr;
  TensorTypes (*infer)(const void*, Operands) = nullptr;
  std::optional<Tensor> (*simplify)(const void*, Operands) = nullptr;
  TensorData (*fold)(const void*, Constants, const TensorType&) = nullptr;
  Tensors (*expand)(const void*, Operands) = nullptr;
};

template <class Item>
std::vector<Item> one_or_many(Item one) {
  return {std::move(one)};
}
template <class Item>
std::vector<Item> one_or_many(std::vector<Item> many) {
  return many;
}

template <class T>
consteval OpKind describe() {
  OpKind kind{T::kName};
  kind.infer = [](const void* op, Operands in) { return one_or_many(static_cast<const T*>(op)->infer(in)); };
  if constexpr (requires { T::kTraits; }) kind.traits = T::kTraits;
  if constexpr (requires { &T::fields; }) kind.fields = [](void* op) { return static_cast<T*>(op)->fields(); };
  if constexpr (requires { &T::simplify; })
    kind.simplify = [](const void* op, Operands in) { return static_cast<const T*>(op)->simplify(in); };
  if constexpr (requires { &T::fold; })
    kind.fold = [](const void* op, Constants in, const TensorType& out) {
      return static_cast<const T*>(op)->fold(in, out);
    };
  if constexpr (requires { &T::expand; })
    kind.expand = [](const void* op, Operands in) { return one_or_many(static_cast<const T*>(op)->expand(in)); };
  return kind;
}

template <class T>
inline constexpr OpKind kKindOf = describe<T>();

class Op {
 public:
  template <class T>
    requires requires { T::kName; }
  Op(T attributes)  // NOLINT(google-explicit-constructor)
      : kind_(&kKindOf<T>), attributes_(new T(std::move(attributes)), &destroy<T>) {}

  template <class T>
  const T* as() const {
    return kind_ == &kKindOf<T> ? static_cast<const T*>(attributes_.get()) : nullptr;
  }
  const OpKind& kind() const { return *kind_; }
  bool has(Trait trait) const { return (kind_->traits & trait) == trait; }
  /// Only the parser writes through these, on an `Op` that it has just made.
  Fields fields() const { return kind_->fields != nullptr ? kind_->fields(attributes_.get()) : Fields(); }

  TensorTypes infer(Operands in) const { return kind_->infer(attributes_.get(), in); }
  std::optional<Tensor> simplify(Operands in) const;
  bool can_fold() const { return kind_->fold != nullptr; }
  TensorData fold(Constants in, const TensorType& out) const { return kind_->fold(attributes_.get(), in, out); }
  /// Empty if there is no expansion, or none for these operands.
  Tensors expand(Operands in) const;

  size_t hash() const;
  friend bool operator==(const Op& a, const Op& b);

 private:
  template <class T>
  static void destroy(void* attributes) {
    delete static_cast<T*>(attributes);
  }

  const OpKind* kind_;
  std::shared_ptr<void> attributes_;
};

/// Adds a node to the graph being built, unless its result is known, is simply another value, or is already there.
Tensors emit_all(const Op& op, Tensors operands);
Tensor emit(const Op& op, Tensors operands);

/// For shape rules: refuses another number of operands, or operands whose dtypes differ.
void require_operands(Operands in, size_t least, size_t most);
void require_same_dtype(Operands in);

}  // namespace torchport::ir
