// The nodes that stand for Python's own structure: objects, calls and containers.
#include <algorithm>

#include "lowering/evaluator/evaluator.h"

namespace torchport {
namespace {

using Kind = Cell::Kind;

const aten::Function& function_named(const Model& model, std::string_view name) {
  const auto found = model.functions.find(name);
  require(found != model.functions.end(), "the file has no code for `{}`", name);
  return found->second;
}

Condition is_instance(const Value& value, const aten::Type& type) {
  require_known(value);
  if (const auto* maybe = value.get_if<const Maybe*>()) {
    const Condition& is_present = (*maybe)->is_present;
    return (is_present & is_instance((*maybe)->value, type)) | ((!is_present) & is_instance(None(), type));
  }
  const std::string& name = type.name;
  Condition any = name == "Any" || (value.is<None>() && (name == "None" || name == "NoneType" || name == "Optional"));
  if (name == "Union" || name == "Optional")
    for (const aten::Type& option : type.arguments) any = any | is_instance(value, option);
  if (const auto* cell = value.get_if<Cell*>()) {
    const Kind kind = (*cell)->kind;
    if (name == (*cell)->class_name || (kind == Kind::kList && name == "list") ||
        (kind == Kind::kTuple && name == "tuple"))
      return true;
    if (name != (kind == Kind::kList ? "List" : kind == Kind::kTuple ? "Tuple" : kind == Kind::kDict ? "Dict" : ""))
      return any;
    const std::vector<Value>& items = (*cell)->items();
    Condition all = kind != Kind::kTuple || type.arguments.empty() || items.size() == type.arguments.size();
    for (size_t i = 0; i < items.size() && possibly(all) && !type.arguments.empty(); ++i)
      all = all & is_instance(items[i], kind == Kind::kTuple ? type.arguments[i] : type.arguments.back());
    return all;
  }
  const bool is_float = value.is<double>() || value.is<Tensor>();
  return any | ((name == "Tensor" && value.is<View*>()) || (name == "int" && value.is<Size>()) ||
                (name == "bool" && value.is<Condition>()) || (name == "float" && is_float) ||
                (name == "complex" && value.is<Complex>()) || (name == "number" && value.is_number()) ||
                ((name == "str" || name == "Device") && value.is<std::string_view>()));
}

/// Mobile bytecode gives an attribute's slot. Where the file has no name for that, the number serves as one.
std::string_view attribute_name(const Model& model, const Value& owner, const Value& name) {
  if (!name.is<Size>()) return from_value<std::string_view>(name);
  const auto slot = from_value<int64_t>(name);
  const auto type = model.classes.find(from_value<Cell*>(owner)->class_name);
  if (type != model.classes.end() && 0 <= slot && slot < std::ssize(type->second.fields))
    return type->second.fields[slot].name;
  return from_value<std::string_view>(make_text(std::to_string(slot)));
}

Cell* named(Cell* cell, std::string_view class_name) {
  cell->class_name = class_name;
  return cell;
}

}  // namespace

std::optional<Value> Evaluator::run_structural(const aten::Node& node, const std::vector<Argument>& arguments) {
  Memory& memory = Memory::current();
  const std::string_view op = node.op.substr(std::string_view("prim::").size());
  const auto operand = [&](size_t place) -> const Value& {
    require(place < arguments.size(), "`{}` has too few operands", node.op);
    return arguments[place].value;
  };
  const auto name_at = [&](size_t place) { return from_value<std::string_view>(operand(place)); };
  const auto operands_from = [&](size_t first) {
    Values values;
    for (size_t i = first; i < arguments.size(); ++i) values.push_back(arguments[i].value);
    return values;
  };
  // What is done to a lost object cannot be followed, so it cannot be let pass.
  const auto needed = [&](const Value& value) {
    if (const auto* lost = value.get_if<const Lost*>()) report(**lost);
    return from_value<Cell*>(value);
  };

  if (op == "GetAttr") return get_attribute(operand(0), attribute_name(model_, operand(0), operand(1)));
  if (op == "SetAttr") {
    Cell& object = *needed(operand(0));
    memory.set_item(object, attribute_name(model_, operand(0), operand(1)), operand(2));
    return None();
  }
  if (op == "CallMethod") {
    const std::string_view name = name_at(1);
    return call_method(needed(operand(0)), name, {arguments.begin() + 2, arguments.end()});
  }
  if (op == "CallFunction") {
    const aten::Function& function = function_named(model_, name_at(0));
    return call(function, {arguments.begin() + 1, arguments.end()}, frame_->module);
  }
  if (op == "Constant" || op == "Unpack") return operand(0);
  if (op == "Uninitialized") return Unset();
  if (op == "ListConstruct") return make_list(operands_from(0));
  if (op == "TupleConstruct") return make_tuple(operands_from(0));
  if (op == "NamedTupleConstruct") return named(memory.make(Kind::kTuple, {.items = operands_from(1)}), name_at(0));
  if (op == "CreateObject") return named(memory.make(Kind::kObject, {}), name_at(0));
  if (op == "EnumMember") return saved_.enum_member(name_at(0), name_at(1));
  if (op == "isinstance") return is_instance(operand(0), node.type);
  if (op == "DictConstruct") {
    Cell* dict = memory.make(Kind::kDict, {});
    for (size_t i = 0; i < arguments.size(); i += 2) memory.set_item(*dict, operand(i), operand(i + 1));
    return dict;
  }
  if (op == "RaiseException") {
    const bool has_text = !arguments.empty() && operand(0).is<std::string_view>();
    Error error("the model raises an exception on these inputs");
    if (has_text) error.note("it says: {}", name_at(0));
    Raised raised;
    raised.diagnostic = locate(error.diagnostics[0]);
    throw Raised(raised);
  }
  return std::nullopt;
}

Value Evaluator::get_attribute(const Value& owner, std::string_view name) {
  const Cell& cell = *from_value<Cell*>(owner);
  const auto type = model_.classes.find(cell.class_name);
  if (cell.kind == Kind::kTuple) {
    // A saved named tuple has lost its class, so any class with such a field and as many fields may say where it is.
    std::optional<size_t> place;
    for (const auto& [class_name, other] : model_.classes) {
      const size_t at = std::ranges::find(other.fields, name, &aten::Class::Field::name) - other.fields.begin();
      const bool may_be =
          cell.class_name.empty() ? other.kind == aten::Class::Kind::kNamedTuple : class_name == cell.class_name;
      if (!may_be || at >= other.fields.size() || other.fields.size() != cell.items().size()) continue;
      require(!place || place == at, "cannot tell which item of a saved tuple is `{}`", name);
      place = at;
    }
    require(place.has_value(), "a tuple has no field `{}`", name);
    return cell.items()[*place];
  }
  require(cell.kind == Kind::kObject, "{} has no attribute `{}`", describe(owner), name);
  const std::optional<size_t> place = cell.find(name);
  if (name == "training" && (type == model_.classes.end() || type->second.kind == aten::Class::Kind::kModule)) {
    if (place && identical(cell.items()[*place], true))
      remark("the model was saved in training mode, and is converted as after `eval()`");
    return false;
  }
  if (place) return cell.items()[*place];
  const Datum* fixed = type != model_.classes.end() ? type->second.constants.find(name) : nullptr;
  require(fixed != nullptr, "`{}` has no attribute `{}`", cell.class_name, name);
  return literal(*fixed);
}

Value Evaluator::call_method(Cell* self, std::string_view name, std::vector<Argument> arguments) {
  const Cell& object = *self;
  arguments.insert(arguments.begin(), {self});
  const aten::Function* method = model_.find_method(object.class_name, name);
  if (method == nullptr) {
    // A class that is written in C++ has its methods among the operators.
    const std::string op = fmt::format("{}::{}", object.class_name.substr(object.class_name.rfind('.') + 1), name);
    return call_operator({op, "", arguments});
  }
  const auto type = model_.classes.find(object.class_name);
  const bool is_module = type != model_.classes.end() && type->second.kind == aten::Class::Kind::kModule;
  Value result = call(*method, arguments, is_module ? object.path : frame_->module);
  if (is_module && name.starts_with("forward") && std::ranges::count(watched_modules, object.path) > 0)
    on_module_result(object.path, result);
  return result;
}

}  // namespace torchport
