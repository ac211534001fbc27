// Operator signatures, in PyTorch's own notation: `aten::sum.dim(Tensor self, int[1]? dim, bool keepdim=False) ->
// Tensor`.
//
// Files rarely name an overload, so one is chosen by the values in hand, and a schema is what they are tested against.
// Beyond PyTorch's notation there are five short forms:
//
//   aten::a|b|x::c   the same schema for `aten::a`, `aten::b` and `x::c`
//   **options      layout, device, pin_memory and memory_format, all optional and none passed to the lowering
//   number           a `Scalar` for which no tensor can stand
//   ...            any further arguments, as a tuple
//   -> Tensor(a?)  a view of the first argument where its strides allow, and otherwise a copy
#pragma once

#include "lowering/evaluator/value.h"

namespace torchport {

struct Argument {
  Value value;
  std::string_view keyword;
};

struct Schema {
  struct Type {
    enum class Base : uint8_t {
      kAny,
      kTensor,
      kInt,
      kFloat,
      kTruth,
      kScalar,
      kNumber,
      kText,
      kDict,
      kObject,
      kGrowingList,
      kRest
    };
    Base base = Base::kAny;
    bool is_list = false;
    bool is_optional = false;
    bool has_optional_items = false;
    int64_t length = 0;  // How often a lone item is repeated, as in `int[2]`.
  };

  struct Parameter {
    std::string_view name;
    Type type;
    std::string_view default_text;  // Empty if it is required.
    /// False for those that make no difference to the values, such as `device`. A lowering does not take them.
    bool is_passed = true;
    bool is_keyword_only = false;
  };

  enum class Aliasing : uint8_t { kNone, kView, kViewOrCopy };

  /// The schema keeps views of `text`.
  explicit Schema(std::string_view text);

  /// The values of the passed parameters, if the arguments fit. Being `lenient` lets a number stand for a tensor or
  /// for another kind of number, and a tensor for a `Scalar`.
  std::optional<std::vector<Value>> bind(std::span<const Argument> arguments, bool lenient) const;

  /// Whether the arguments without keywords stop where Python makes them, or else spell out all of a factory's options,
  /// as IR text does. Only this tells `arange(start, end)` from `arange(end, dtype)`.
  bool suits_positions(std::span<const Argument> arguments) const;

  std::string_view name;
  std::string_view overload;  // `default` if it has no name.
  std::vector<Parameter> parameters;
  Aliasing aliasing = Aliasing::kNone;  // Of the result with the first argument.
  bool gives_tensors = false;
};

}  // namespace torchport
