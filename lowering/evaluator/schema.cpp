#include "lowering/evaluator/schema.h"

#include <algorithm>
#include <array>

#include "graph/scanner.h"
#include "lowering/evaluator/memory.h"

namespace torchport {
namespace {

using Type = Schema::Type;
using enum Type::Base;

constexpr auto kBases = std::to_array<std::pair<std::string_view, Type::Base>>({
    {"Tensor", kTensor},
    {"int", kInt},
    {"SymInt", kInt},
    {"ScalarType", kInt},
    {"Layout", kInt},
    {"MemoryFormat", kInt},
    {"float", kFloat},
    {"bool", kTruth},
    {"Scalar", kScalar},
    {"number", kNumber},
    {"str", kText},
    {"Device", kText},
    {"Dict", kDict},
    {"Object", kObject},
    {"Generator", kObject},
    {"GrowingList", kGrowingList},
    {"t", kAny},
    {"Any", kAny},
});
constexpr std::string_view kOptions =
    "Layout? layout=None, Device? device=None, bool? pin_memory=None, MemoryFormat? memory_format=None";
constexpr auto kNotPassed = std::to_array<std::string_view>(
    {"layout", "device", "pin_memory", "non_blocking", "requires_grad", "generator", "cudnn_enabled", "cudnn_enable",
     "benchmark", "deterministic", "allow_tf32", "check_errors"});

Schema::Parameter parse_parameter(std::string_view text) {
  if (text == "...") return {"...", {kRest}, "()"};
  const size_t equals = std::min(text.find('='), text.size());
  Scanner in(text.substr(0, equals));
  const auto skip_annotation = [&] {
    if (in.peek("(")) in.list("(", ")", [&] { in.name("an alias set", "!*-> "); });
  };
  const auto* base = std::ranges::find(kBases, in.name("a type"), &decltype(kBases)::value_type::first);
  require(base != kBases.end(), "the parameter `{}` has an unknown type", text);
  Type type{base->second};
  skip_annotation();
  type.is_optional = in.take("?");
  if (in.take("[")) {
    type.is_list = true;
    type.length = in.take_integer().value_or(0);
    in.expect("]");
    skip_annotation();
    type.has_optional_items = std::exchange(type.is_optional, in.take("?"));
  }
  const std::string_view name = in.name("a parameter's name");
  in.expect_end();
  return {name, type, text.substr(std::min(equals + 1, text.size())), std::ranges::count(kNotPassed, name) == 0};
}

void parse_parameters(std::string_view text, std::vector<Schema::Parameter>& parameters) {
  for (bool is_after_star = false; !text.empty();) {
    size_t end = 0;
    for (int depth = 0; end < text.size() && (depth > 0 || text[end] != ','); ++end)
      depth += (text[end] == '[' ? 1 : 0) - (text[end] == ']' ? 1 : 0);
    const std::string_view item = text.substr(0, end);
    if (item == "**options") {
      parse_parameters(kOptions, parameters);
      parameters.back().is_passed = false;
    } else if (item == "*") {
      is_after_star = true;
    } else {
      parameters.emplace_back(parse_parameter(item)).is_keyword_only = is_after_star;
    }
    text.remove_prefix(std::min(text.find_first_not_of(' ', end + 1), text.size()));
  }
}

Value parse_default(std::string_view text) {
  if (text == "None") return None();
  if (text == "True" || text == "False") return text == "True";
  if (text.starts_with('"') || text.starts_with('\'')) return text.substr(1, text.size() - 2);
  Scanner in(text);
  if (const std::optional<int64_t> number = in.take_integer()) return *number;
  if (const std::optional<double> number = in.take_float()) return *number;
  std::vector<Value> items;
  in.list("[", "]", [&] { items.push_back(parse_default(in.name("an item", "-."))); });
  return make_list(std::move(items));
}

bool fits_item(Type::Base base, const Value& value, bool lenient) {
  if (base == kAny) return true;
  if (const auto* maybe = value.get_if<const Maybe*>()) return fits_item(base, (*maybe)->value, lenient);
  require_known(value);
  const Cell* list = cell_of(value, Cell::Kind::kList);
  switch (base) {
    case kTensor: return value.is<View*>() || (lenient && value.is_number());
    case kInt: return value.is<Size>() || (lenient && value.is<Condition>());
    case kFloat:
      return value.is<double>() || value.is<Tensor>() || (lenient && (value.is<Size>() || value.is<Condition>()));
    case kTruth: return value.is<Condition>() || (lenient && value.is<Size>());
    case kScalar: return value.is_number() || (lenient && value.is<View*>());
    case kNumber: return value.is_number();
    case kText: return value.is<std::string_view>();
    case kDict: return cell_of(value, Cell::Kind::kDict) != nullptr;
    case kObject: return cell_of(value, Cell::Kind::kObject) != nullptr;
    default: return list != nullptr && list->contents.whole.is<const GrowingList*>();
  }
}

// `value` as a parameter of this type receives it.
std::optional<Value> fit(const Type& type, const Value& value, bool lenient) {
  if (const auto* maybe = value.get_if<const Maybe*>(); maybe != nullptr && (type.base != kAny || type.is_list)) {
    require(!type.is_optional, "whether an optional argument is None is known only at run time");
    return fit(type, (*maybe)->value, lenient);
  }
  if (type.is_optional && value.is<None>()) return value;
  if (type.is_list) require_known(value);
  const Cell* list = cell_of(value, Cell::Kind::kList);
  if (list == nullptr) list = cell_of(value, Cell::Kind::kTuple);
  if (type.is_list && list != nullptr) {
    const auto item_fits = [&](const Value& item) {
      return (type.has_optional_items && item.is<None>()) || fits_item(type.base, item, lenient);
    };
    return type.base == kAny || std::ranges::all_of(list->items(), item_fits) ? std::optional(value) : std::nullopt;
  }
  if ((type.is_list && type.length == 0) || !fits_item(type.base, value, lenient)) return std::nullopt;
  return type.is_list ? make_list(std::vector(type.length, value)) : value;
}

}  // namespace

Schema::Schema(std::string_view text) {
  const size_t open = text.find('(');
  const size_t arrow = text.rfind(") -> ");
  require(open < arrow && arrow != std::string_view::npos, "`{}` is not a schema", text);
  const size_t dot = std::min(text.find('.'), open);
  name = text.substr(0, dot);
  overload = dot < open ? text.substr(dot + 1, open - dot - 1) : "default";
  parse_parameters(text.substr(open + 1, arrow - open - 1), parameters);
  const std::string_view result = text.substr(arrow + 5);
  gives_tensors = result.starts_with("Tensor") || result.starts_with("(Tensor");
  if (result.starts_with("Tensor(a?)")) aliasing = Aliasing::kViewOrCopy;
  if (result.starts_with("Tensor(a)")) aliasing = Aliasing::kView;
}

bool Schema::suits_positions(std::span<const Argument> arguments) const {
  const size_t count = std::ranges::count(arguments, "", &Argument::keyword);
  if (count > 0 && count <= parameters.size() && parameters[count - 1].name == "pin_memory") return true;
  return count <=
         static_cast<size_t>(std::ranges::find(parameters, true, &Parameter::is_keyword_only) - parameters.begin());
}

std::optional<std::vector<Value>> Schema::bind(std::span<const Argument> arguments, bool lenient) const {
  std::vector<const Value*> given(parameters.size());
  std::vector<Value> rest;
  size_t next = 0;
  for (const Argument& argument : arguments) {
    const size_t place = argument.keyword.empty()
                             ? next
                             : std::ranges::find(parameters, argument.keyword, &Parameter::name) - parameters.begin();
    if (place >= parameters.size() || given[place] != nullptr) return std::nullopt;
    if (parameters[place].type.base == kRest) {
      rest.push_back(argument.value);
      continue;
    }
    given[place] = &argument.value;
    if (argument.keyword.empty()) ++next;
  }

  std::vector<Value> bound;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const Parameter& parameter = parameters[i];
    if (given[i] == nullptr && parameter.default_text.empty()) return std::nullopt;
    if (given[i] == nullptr && !parameter.is_passed) continue;
    const std::optional<Value> value = parameter.type.base == kRest ? make_tuple(rest)
                                       : given[i] != nullptr
                                           ? fit(parameter.type, *given[i], lenient)
                                           : fit(parameter.type, parse_default(parameter.default_text), true);
    if (!value) return std::nullopt;
    if (parameter.name == "layout")
      require(value->is<None>() || identical(*value, int64_t{0}), "only dense tensors convert");
    if (parameter.is_passed) bound.push_back(*value);
  }
  return bound;
}

}  // namespace torchport
