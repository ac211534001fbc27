// Between the evaluator's values and the C++ types that a lowering takes and gives.
//
//   in the schema     the lowering takes
//   Tensor, Scalar    Tensor; or View*, to see its layout or give it back as itself
//   int               Size; or int64_t or DType, which refuse a number that is not known now
//   float             Tensor; or double, which refuses likewise
//   bool              Condition; or bool, likewise
//   str               std::string_view
//   T?, T[]           std::optional, std::vector
//   anything          Value; or Cell* for a list, tuple, dict or object
//
// It gives any of these, std::string, a std::tuple or std::pair of them, or nothing. A `Tensor` that is a number comes
// back as a Python number, unless the schema gives a tensor.
#pragma once

#include <tuple>

#include "lowering/evaluator/value.h"

namespace torchport {

template <class T>
struct Convert {
  static T from(const Value& value);
  static Value to(const T& result);
};

template <class T>
T from_value(const Value& value) {
  return Convert<T>::from(value);
}
template <class T>
Value to_value(const T& result) {
  return Convert<T>::to(result);
}

const std::vector<Value>& items_of(const Value& list_or_tuple);
Value list_or_tuple_of(std::vector<Value> items, bool is_tuple);

template <class T>
struct Convert<std::optional<T>> {
  static std::optional<T> from(const Value& value) {
    return value.is<None>() ? std::nullopt : std::optional<T>(from_value<T>(value));
  }
  static Value to(const std::optional<T>& result) { return result ? to_value(*result) : Value(); }
};

template <class T>
struct Convert<std::vector<T>> {
  static std::vector<T> from(const Value& value) {
    std::vector<T> items;
    for (const Value& item : items_of(value)) items.push_back(from_value<T>(item));
    return items;
  }
  static Value to(const std::vector<T>& result) {
    std::vector<Value> items;
    for (const T& item : result) items.push_back(to_value(item));
    return list_or_tuple_of(std::move(items), false);
  }
};

template <class... T>
struct Convert<std::tuple<T...>> {
  static Value to(const std::tuple<T...>& result) {
    return std::apply([](const T&... items) { return list_or_tuple_of({to_value(items)...}, true); }, result);
  }
};

template <class A, class B>
struct Convert<std::pair<A, B>> : Convert<std::tuple<A, B>> {};

}  // namespace torchport
