// The operators that convert: each is a schema, and a function from its arguments to its results.
//
//   lower("aten::logit(Tensor self, float? eps=None) -> Tensor", [](Tensor self, std::optional<double> eps) { ... });
//
// The function takes the schema's parameters in order, with defaults filled in (see arguments.h and schema.h).
// Overloads are tried in the order of definition, first strictly and then leniently, so `add.Tensor` also serves for
// `add.Scalar`. `add_`, `__iand__`, `add(out=)` and `view_copy` need no definition of their own. A function whose
// schema gives `Tensor(a)` makes a view of its first argument, and should only reshape, transpose, slice, take or
// broadcast it.
#pragma once

#include <list>
#include <unordered_map>

#include "lowering/evaluator/arguments.h"

namespace torchport {

struct Schema;

class Registry {
 public:
  using Body = std::function<Value(const std::vector<Value>&)>;

  struct Overload {
    std::string text;
    size_t arity;  // Of the function.
    Body body;
    std::optional<int64_t> before_version;  // It is an old meaning, for TorchScript files below this version.
    mutable std::shared_ptr<const Schema> parsed;

    /// Parsed on first use, since a model needs few of them.
    const Schema& schema() const;
  };

  template <class Function>
  Overload& operator()(std::string_view schema, Function function) {
    // Lambdas of one signature then share their code.
    if constexpr (requires { +function; }) return define(schema, +function, +function);
    else return define(schema, std::move(function), signature_of(&Function::operator()));
  }

  /// Null if the operator has no definition.
  const std::list<Overload>* find(std::string_view name) const;
  /// In alphabetical order.
  std::vector<std::string_view> names() const;

 private:
  template <class Result, class Class, class... Parameters>
  static auto signature_of(Result (Class::*)(Parameters...) const) -> Result (*)(Parameters...) {
    return nullptr;
  }

  template <class Function, class Result, class... Parameters>
  Overload& define(std::string_view schema, Function function, Result (*signature)(Parameters...)) {
    return define(schema, std::move(function), signature, std::index_sequence_for<Parameters...>());
  }

  template <class Function, class Result, class... Parameters, size_t... kPlaces>
  Overload& define(std::string_view schema, Function function, Result (* /*signature*/)(Parameters...),
                   std::index_sequence<kPlaces...> /*places*/) {
    return add(schema, sizeof...(Parameters),
               [function = std::move(function)]([[maybe_unused]] const std::vector<Value>& values) -> Value {
                 if constexpr (std::is_void_v<Result>)
                   return function(from_value<std::decay_t<Parameters>>(values[kPlaces])...), Value();
                 else return to_value(function(from_value<std::decay_t<Parameters>>(values[kPlaces])...));
               });
  }

  Overload& add(std::string_view schema, size_t arity, Body body);

  std::unordered_map<std::string, std::list<Overload>> operators_;
};

/// Every operator that torchport defines.
Registry standard_operators();

}  // namespace torchport
