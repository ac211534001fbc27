// The aten graph: the one form that every graph format is read into.
//
// It is Python in SSA form, not yet a dataflow graph. Values are untyped, lists and tensors can be written to, and an
// operator's overload is still to be chosen from the values that reach it. Besides `aten::add` and its kind, a node is
// one of these. The first operand of some is a literal name.
//
//   prim::Constant(value)                      prim::Uninitialized()           a value that is never read
//   prim::GetAttr(object, "name")              prim::SetAttr(object, "name", value)
//   prim::CallMethod(object, "name", args...)  prim::CallFunction("qualified.name", args...)
//   prim::CreateObject("qualified.Class")      prim::EnumMember("qualified.Class", "NAME")
//   prim::ListConstruct(items...)              prim::DictConstruct(key, value, ...)
//   prim::TupleConstruct(items...)             prim::NamedTupleConstruct("qualified.Class", items...)
//   prim::Unpack(list or tuple)                one result for each item
//   prim::isinstance(value)                    against the node's `type`, a Union for several
//   prim::RaiseException(message, ...)
//   prim::If(condition)                        two blocks without parameters
//   prim::Loop(most, condition, carried...)    one block, from (index, carried...) to (condition, carried...)
//
// In place of an attribute's name, mobile bytecode gives its slot.
//
// Any other node with several results unpacks the tuple or list that its operator gives; one result is that value
// whole.
#pragma once

#include "graph/datum.h"
#include "graph/location.h"

namespace torchport::aten {

/// A type annotation: `Tensor`, `int`, `List` of one argument, a qualified class name, and so on. Empty if unknown.
struct Type {
  std::string name;
  std::vector<Type> arguments;
};

/// A value of a function, numbered from 0 through all of its blocks.
enum class ValueId : uint32_t {};

struct Operand {
  std::variant<ValueId, Datum> source;  // A literal list or dict is made anew each time that the node runs.
  std::string_view keyword;             // Empty for a positional argument.
};

struct Block {
  std::vector<ValueId> parameters;
  std::vector<struct Node> nodes;
  std::vector<Operand> results;
};

struct Node {
  std::string_view op;        // As `aten::add`. Like all text in a graph, it is static or lives in the model's heap.
  std::string_view overload;  // As `Tensor`, where the file says. It is only a hint.
  std::vector<Operand> operands;
  std::vector<ValueId> results;
  std::vector<Block> blocks;
  Type type;  // Of the result, where the code spells it out.
  Location location;
  std::string_view module;  // Its module's path, in formats whose calls are already inlined.
};

struct Value {
  std::string_view name;               // May be empty, and need not be unique.
  std::optional<TensorType> recorded;  // What the file says. Binding for a parameter, and a hint elsewhere.
  std::optional<Size> size;            // The same for an integer.
};

struct Parameter {
  std::string_view name;
  Type type;
  std::optional<Datum> default_value;
  std::optional<Datum> example;  // What a trace was made with.
};

struct Function {
  std::string name;
  std::vector<Parameter> parameters;  // One for each of the body's. A method's first is `self`.
  Type result_type;
  Block body;  // Has one result.
  std::vector<Value> values;
  std::vector<Condition> guards;          // On the recorded sizes: outside them the graph may not hold.
  std::vector<std::string> result_names;  // Of the flattened results, where the body has lost their structure.

  ValueId add_value(std::string_view value_name = "") {
    values.push_back({.name = value_name});
    return static_cast<ValueId>(values.size() - 1);
  }
  Value& operator[](ValueId id) { return values[static_cast<size_t>(id)]; }
  const Value& operator[](ValueId id) const { return values[static_cast<size_t>(id)]; }
};

struct Class {
  enum class Kind : uint8_t { kPlain, kModule, kNamedTuple, kEnum };
  struct Field {
    std::string_view name;
    Type type;
  };

  Kind kind = Kind::kPlain;
  std::vector<Field> fields;                 // In the order of declaration.
  std::vector<std::string_view> parameters;  // The fields that are trained, as opposed to buffers and plain attributes.
  Mapping constants;                         // `Final` attributes, and an enum's members.
};

}  // namespace torchport::aten
