#include "lowering/evaluator/arguments.h"

#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/values.h"

namespace torchport {
namespace {

template <class T>
T alternative(const Value& value, std::string_view wanted) {
  if (const T* found = value.get_if<T>()) return *found;
  if (const auto* maybe = value.get_if<const Maybe*>()) return alternative<T>((*maybe)->value, wanted);
  require_known(value);
  refuse("expected {} but found {}", wanted, describe(value));
}

Tensor read_tensor(const Value& value) {
  if (const auto* maybe = value.get_if<const Maybe*>()) return read_tensor((*maybe)->value);
  if (const auto* truth = value.get_if<Condition>()) return *truth;
  if (const auto* size = value.get_if<Size>()) return *size;
  if (const auto* number = value.get_if<double>()) return *number;
  if (const auto* number = value.get_if<Tensor>()) return *number;
  if (const auto* number = value.get_if<Complex>()) return make_complex(number->real, number->imag);
  return alternative<View*>(value, "a tensor")->read();
}

Size read_size(const Value& value) {
  return value.is<Condition>() ? std::get<Condition>(value).bit() : alternative<Size>(value, "an int");
}

double read_float(const Value& value) {
  if (const auto* number = value.get_if<double>()) return *number;
  if (value.is<Size>() || value.is<Condition>()) return static_cast<double>(read_size(value).constant());
  const std::optional<double> number = known_number(read_tensor(value));
  require(number.has_value(), "this needs a float that is known now, but it is known only at run time");
  return *number;
}

template <class T>
T read(const Value& value) {
  if constexpr (std::is_same_v<T, Value>) return value;
  else if constexpr (std::is_same_v<T, Tensor>) return read_tensor(value);
  else if constexpr (std::is_same_v<T, Size>) return read_size(value);
  else if constexpr (std::is_same_v<T, int64_t>) return read_size(value).constant();
  else if constexpr (std::is_same_v<T, DType>) return dtype_from_code(read<int64_t>(value));
  else if constexpr (std::is_same_v<T, double>) return read_float(value);
  else if constexpr (std::is_same_v<T, Condition>)
    return value.is<Condition>() ? std::get<Condition>(value) : Condition(read_size(value));
  else if constexpr (std::is_same_v<T, bool>) return read<Condition>(value).bit().constant() != 0;
  else if constexpr (std::is_same_v<T, View*>)
    return value.is_number() ? make_view(as_tensor(read_tensor(value))) : alternative<View*>(value, "a tensor");
  else if constexpr (std::is_same_v<T, Cell*>) return alternative<Cell*>(value, "a container");
  else return T(alternative<std::string_view>(value, "a string"));
}

}  // namespace

template <class T>
T Convert<T>::from(const Value& value) {
  return read<T>(value);
}

template <class T>
Value Convert<T>::to(const T& result) {
  if constexpr (std::is_same_v<T, DType>) return static_cast<int64_t>(result);
  else if constexpr (std::is_same_v<T, std::string>) return make_text(result);
  else return result;
}

template struct Convert<Value>;
template struct Convert<Tensor>;
template struct Convert<View*>;
template struct Convert<Cell*>;
template struct Convert<Size>;
template struct Convert<int64_t>;
template struct Convert<DType>;
template struct Convert<double>;
template struct Convert<Condition>;
template struct Convert<bool>;
template struct Convert<std::string_view>;
template struct Convert<std::string>;

const std::vector<Value>& items_of(const Value& list_or_tuple) { return from_value<Cell*>(list_or_tuple)->items(); }

Value list_or_tuple_of(std::vector<Value> items, bool is_tuple) {
  return is_tuple ? make_tuple(std::move(items)) : make_list(std::move(items));
}

}  // namespace torchport
