// What a target has: a table of forms, each of which says an operation in the target's own operators.
//
//   target.add<Softmax>({kFloats}, [](const Softmax& op, const Site& at) {
//     return at.node("Softmax", {at.in[0]}, {{"axis", op.axis}});
//   });
//
// A form is ordinary builder code. It may transpose, cast, do arithmetic or pass sizes as `tensor_of_sizes`, and all of
// that is legalized in its turn. It declines by returning nothing, and then the next form is tried, and last the
// operation's expansion.
#pragma once

#include <map>

#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/native.h"

namespace torchport::ir {

class DTypes {
 public:
  constexpr DTypes(std::initializer_list<DType> dtypes) {
    for (const DType dtype : dtypes) bits_ |= bit(dtype);
  }
  constexpr bool has(DType dtype) const { return (bits_ & bit(dtype)) != 0; }
  constexpr DTypes operator|(DTypes other) const {
    other.bits_ |= bits_;
    return other;
  }

 private:
  static constexpr uint64_t bit(DType dtype) { return uint64_t{1} << (static_cast<int>(dtype) % 64); }
  uint64_t bits_ = 0;
};

/// When a form applies.
struct Support {
  DTypes dtypes;  // Of the first operand, or of `select`'s last. Legalization casts other dtypes to one of these.
  int since = 0;  // The target's version.
};

/// Adds one of the target's operators. An optional input that is left out is `Tensor()`.
Tensors native_all(std::string name, const Tensors& inputs, TensorTypes results, Attributes attributes = {});
Tensor native(std::string name, const Tensors& inputs, TensorType result, Attributes attributes = {});

/// The node that a form is asked about.
struct Site {
  Tensors in;
  TensorTypes out;
  int version;

  /// Adds an operator whose results are the node's own.
  Tensors node(std::string name, const Tensors& inputs, Attributes attributes = {}) const;
  /// The value of an operand that can be an attribute, since it neither varies nor broadcasts the first.
  std::optional<double> setting(size_t operand) const;
};

class Target {
 public:
  struct Form {
    Support support;
    std::function<Tensors(const Op&, const Site&)> build;
  };

  /// A function that is one operator on the same operands.
  struct Row {
    Function function;
    const char* name;
    Support support;
    Attributes attributes;
  };

  template <class T>
  void add(Support support, Tensors (*form)(const T&, const Site&)) {
    forms_[T::kName].push_back({support, [form](const Op& op, const Site& at) { return form(*op.as<T>(), at); }});
  }
  void add(Function function, Support support, std::function<Tensors(const Site&)> form);
  void add(std::initializer_list<Row> rows);

  std::span<const Form> forms_of(const Op& op) const;

 private:
  std::map<std::string_view, std::vector<Form>> forms_;
};

/// The name of the operation, or of its function if it is elementwise.
std::string_view name_of(const Op& op);

}  // namespace torchport::ir
