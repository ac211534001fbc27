// Reads the text form that aten_text.h describes.
#include <algorithm>
#include <cctype>

#include "graph/aten_text.h"
#include "graph/datum_text.h"
#include "graph/size_text.h"

namespace torchport {
namespace {

using namespace aten;

Type parse_type(Scanner& in) {
  Type type{parse_name(in, "a type")};
  if (in.peek("[")) in.list("[", "]", [&] { type.arguments.push_back(parse_type(in)); });
  return type;
}

class FunctionParser {
 public:
  FunctionParser(Scanner& in, Heap& heap) : in_(in), heap_(heap) {}

  Function parse() {
    function_.name = parse_name(in_, "a function");
    in_.list("(", ")", [&] { parameter(); });
    if (in_.take("->")) function_.result_type = parse_type(in_);
    in_.expect(":");
    while (in_.take("guard")) in_.list("(", ")", [&] { function_.guards.emplace_back(parse_size(in_)); });
    if (in_.take("names")) in_.list("(", ")", [&] { function_.result_names.push_back(parse_name(in_, "a name")); });

    Block& body = function_.body;
    while (!in_.take("return")) body.nodes.push_back(node());
    do body.results.push_back(operand());
    while (in_.take(","));
    if (body.results.size() > 1) {
      body.nodes.push_back({"prim::TupleConstruct", "", body.results, {function_.add_value()}});
      body.results = {{body.nodes.back().results[0]}};
    }
    return std::move(function_);
  }

 private:
  std::string_view value_name() {
    in_.expect("%");
    return in_.name("a value's name", ".");
  }

  // Reads `%name` and any annotation of it, whose Python type goes to `type`.
  ValueId define(Type& type) {
    const std::string_view name = value_name();
    const ValueId id = function_.add_value(std::isdigit(static_cast<uint8_t>(name[0])) != 0 ? "" : name);
    pending_.emplace_back(name, id);
    if (!in_.take(":")) return id;
    if (at_tensor_type(in_)) {
      function_[id].recorded = parse_tensor_type(in_);
      type = {"Tensor"};
    } else if (in_.take("size")) {
      in_.list("(", ")", [&] { function_[id].size = parse_size(in_); });
      type = {"int"};
    } else {
      type = parse_type(in_);
    }
    return id;
  }

  ValueId define() {
    Type unused;
    return define(unused);
  }

  // Brings the last `count` values that were defined into scope.
  void reveal(size_t count) {
    for (const auto& [name, id] : std::span(pending_).last(count)) {
      require(scope_.emplace(name, id).second, "`%{}` is defined twice", name);
      revealed_.push_back(name);
    }
    pending_.resize(pending_.size() - count);
  }

  void parameter() {
    Parameter declared;
    function_.body.parameters.push_back(define(declared.type));
    declared.name = pending_.back().first;
    reveal(1);
    if (in_.take("=")) declared.default_value = parse_datum(in_, heap_);
    if (in_.take("like")) declared.example = parse_datum(in_, heap_);
    function_.parameters.push_back(std::move(declared));
  }

  Operand operand() {
    std::string_view keyword;
    if (Scanner ahead = in_; ahead.take_name() && ahead.take("=")) {
      keyword = in_.name("a keyword");
      in_.expect("=");
    }
    if (!in_.peek("%")) return {parse_datum(in_, heap_), keyword};
    const std::string_view name = value_name();
    require(scope_.contains(name), "`%{}` is not defined", name);
    return {scope_.at(name), keyword};
  }

  std::vector<Operand> operands() {
    std::vector<Operand> all;
    in_.list("(", ")", [&] { all.push_back(operand()); });
    return all;
  }

  Node node() {
    Node made;
    if (in_.peek("%")) {
      do made.results.push_back(define());
      while (in_.take(","));
      in_.expect("=");
    }
    made.op = in_.name("an operator", ":");
    if (in_.take(".")) made.overload = in_.name("an overload");
    made.operands = operands();
    if (in_.take("as")) made.type = parse_type(in_);
    if (in_.take("in")) made.module = heap_.text(parse_name(in_, "a module's path"));
    while (in_.take("block")) made.blocks.push_back(block());
    reveal(made.results.size());
    return made;
  }

  Block block() {
    const Scanner::Nested nested(in_);
    const size_t outer_names = revealed_.size();
    Block made;
    in_.list("(", ")", [&] { made.parameters.push_back(define()); });
    in_.expect(":");
    reveal(made.parameters.size());
    while (!in_.take("->")) made.nodes.push_back(node());
    made.results = operands();
    for (; revealed_.size() > outer_names; revealed_.pop_back()) scope_.erase(revealed_.back());
    return made;
  }

  Scanner& in_;
  Heap& heap_;
  Function function_;
  std::vector<std::pair<std::string_view, ValueId>> pending_;  // A node's results are not in scope inside it.
  std::map<std::string_view, ValueId> scope_;
  std::vector<std::string_view> revealed_;  // The names in scope, oldest first.
};

Class parse_class(Scanner& in, Heap& heap) {
  Class declared;
  in.expect("(");
  const auto* kind = std::ranges::find_if(kClassKindNames, [&](std::string_view name) { return in.take(name); });
  if (kind == std::end(kClassKindNames)) in.fail("a kind of class");
  declared.kind = static_cast<Class::Kind>(kind - kClassKindNames);
  in.expect(")");
  in.expect(":");
  while (in.peek("parameter") || in.peek("field") || in.peek("constant")) {
    const std::string_view role = in.name("a member");
    const std::string_view name = heap.text(parse_name(in, "a member's name"));
    in.expect(role == "constant" ? "=" : ":");
    if (role == "constant") declared.constants.items.emplace_back(name, parse_datum(in, heap));
    else declared.fields.push_back({name, parse_type(in)});
    if (role == "parameter") declared.parameters.push_back(name);
  }
  return declared;
}

}  // namespace

void parse_aten(std::string_view text, Model& model) {
  Scanner in(model.heap.text(std::string(text)));
  while (!in.at_end()) {
    if (in.take("class")) {
      const std::string name = parse_name(in, "a class");
      model.classes[name] = parse_class(in, model.heap);
    } else if (in.take("root")) {
      model.root = parse_datum(in, model.heap);
    } else if (in.take("operator_version")) {
      model.operator_version = parse_datum(in, model.heap).as<int64_t>("the operator version");
    } else {
      Function function = FunctionParser(in, model.heap).parse();
      const std::string name = function.name;
      require(model.functions.emplace(name, std::move(function)).second, "`{}` is defined twice", name);
    }
  }
}

}  // namespace torchport
