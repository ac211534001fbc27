#include "readers/torchscript/statements.h"

#include <limits>
#include <set>

namespace torchport::torchscript {
namespace {

using Form = Expression::Kind;
using Names = std::set<std::string_view>;
using Statements = std::span<const Statement>;

void collect_assigned(const Expression& target, Names& names) {
  if (target.kind == Form::kName) names.insert(target.name);
  if (target.kind != Form::kTuple) return;
  for (const Expression& part : target.parts) collect_assigned(part, names);
}

void collect_assigned(Statements statements, Names& names) {
  for (const Statement& statement : statements) {
    if (statement.target) collect_assigned(*statement.target, names);
    collect_assigned(statement.body, names);
    collect_assigned(statement.otherwise, names);
  }
}

class FunctionCompiler {
 public:
  FunctionCompiler(const FunctionSyntax& syntax, const Context& context, aten::Function& function)
      : syntax_(syntax), context_(context), emitter_(function), expressions_(context, variables_, emitter_) {}

  void run() {
    emitter_.define([&](const Operands& parameters) {
      for (size_t i = 0; i < parameters.size(); ++i) variables_.assign(syntax_.parameters[i].name, parameters[i]);
      return function_body(syntax_.body);
    });
  }

 private:
  aten::Operand function_body(Statements statements) {
    const bool returns = !statements.empty() && statements.back().kind == Statement::Kind::kReturn;
    compile(statements.first(statements.size() - (returns ? 1 : 0)));
    return returns ? expressions_.compile(statements.back().value) : literal(None());
  }

  void compile(Statements statements) {
    using enum Statement::Kind;
    for (const Statement& statement : statements) {
      switch (statement.kind) {
        case kAssign: assignment(statement); break;
        case kIf: branch(statement); break;
        case kFor: for_loop(statement); break;
        case kWhile: while_loop(statement); break;
        case kWith: with(statement); break;
        case kClosure: closure(statement); break;
        case kReturn: context_.source.fail(statement.position, "a `return` must be its function's last statement");
      }
    }
  }

  Operands add(const Statement& at, aten::Node node, size_t result_count) {
    emitter_.location = {context_.map, at.position};
    return emitter_.add(std::move(node), result_count);
  }

  void assignment(const Statement& statement) {
    const auto& target = statement.target;
    const Expression& value = statement.value;
    if (!target) expressions_.compile(value);
    else if (target->kind == Form::kTuple && value.kind == Form::kTuple && target->parts.size() == value.parts.size())
      assign_each(statement, target->parts, expressions_.compile(value.parts));
    else assign(statement, *target, expressions_.compile(value));
  }

  void assign_each(const Statement& at, std::span<const Expression> targets, const Operands& values) {
    for (size_t i = 0; i < targets.size(); ++i) assign(at, targets[i], values[i]);
  }

  void assign(const Statement& at, const Expression& target, aten::Operand value) {
    if (target.kind == Form::kName) {
      // A literal container would be made anew at each use, but all uses of a variable must share one.
      const auto* constant = std::get_if<Datum>(&value.source);
      if (constant != nullptr && (constant->get_if<Sequence*>() != nullptr || constant->get_if<Mapping*>() != nullptr))
        value = add(at, {.op = "prim::Constant", .operands = {value}}, 1)[0];
      bind(target.name, value);
    } else if (target.kind == Form::kTuple) {
      assign_each(at, target.parts, add(at, {.op = "prim::Unpack", .operands = {value}}, target.parts.size()));
    } else if (target.kind == Form::kAttribute) {
      const aten::Operand object = expressions_.compile(target.parts[0]);
      add(at, {.op = "prim::SetAttr", .operands = {object, literal_text(target.name), value}}, 0);
    } else {
      context_.source.fail(target.position, "this cannot be assigned to");
    }
  }

  void bind(std::string_view name, const aten::Operand& value) {
    emitter_.name(value, name);
    variables_.assign(name, value);
  }

  void bind_each(const Names& names, const Operands& values) {
    for (auto value = values.begin(); const std::string_view name : names) bind(name, *value++);
  }

  void branch(const Statement& statement) {
    aten::Node node{.op = "prim::If", .operands = {expressions_.compile(statement.value)}};
    std::vector<Variables::Assignments> assigned;
    Names results;
    for (const Statements side : {Statements(statement.body), Statements(statement.otherwise)}) {
      node.blocks.push_back(emitter_.block([&] {
        assigned.push_back(variables_.scope([&] { compile(side); }));
        return Operands();
      }));
      // A variable that is new here and is not mentioned later was only a temporary.
      for (const auto& [name, value] : assigned.back())
        if (variables_.find(name) || syntax_.last_mention.at(name) >= statement.end) results.insert(name);
    }
    for (size_t side = 0; side < 2; ++side) {
      for (const std::string_view name : results) {
        const auto found = assigned[side].find(name);
        const auto value = found != assigned[side].end() ? found->second : variables_.find(name);
        node.blocks[side].results.push_back(value ? *value : emitter_.add("prim::Uninitialized", {}));
      }
    }
    bind_each(results, add(statement, std::move(node), results.size()));
  }

  void for_loop(const Statement& statement) {
    const Expression always{.value = true};
    loop(statement, expressions_.compile(statement.value), always);
  }

  void while_loop(const Statement& statement) {
    loop(statement, literal(std::numeric_limits<int64_t>::max()), statement.value);
  }

  void loop(const Statement& statement, const aten::Operand& most, const Expression& condition) {
    Names carried;
    collect_assigned(statement.body, carried);
    // PyTorch keeps a loop's condition in a variable. It need not be carried, being true inside and false after.
    const bool has_flag = condition.kind == Form::kName && carried.erase(condition.name) != 0;
    std::erase_if(carried, [&](std::string_view name) { return !variables_.find(name); });
    const auto with_carried = [&](Operands operands) {
      for (const std::string_view name : carried) operands.push_back(*variables_.find(name));
      return operands;
    };

    aten::Node node{.op = "prim::Loop", .operands = with_carried({most, expressions_.compile(condition)})};
    node.blocks.push_back(emitter_.block([&] {
      Operands results;
      variables_.scope([&] {
        const aten::Operand index = emitter_.parameter();
        for (const std::string_view name : carried) bind(name, emitter_.parameter());
        if (statement.target) bind(statement.target->name, index);
        if (has_flag) bind(condition.name, literal(true));
        compile(statement.body);
        results = with_carried({expressions_.compile(condition)});
      });
      return results;
    }));
    bind_each(carried, add(statement, std::move(node), carried.size()));
    if (has_flag) bind(condition.name, literal(false));
  }

  void with(const Statement& statement) {
    const aten::Operand object = expressions_.compile(statement.value);
    const aten::Operand none = literal(None());
    const Operands entered =
        add(statement, {.op = "prim::CallMethod", .operands = {object, literal_text("__enter__")}}, 1);
    if (statement.target) bind(statement.target->name, entered[0]);
    compile(statement.body);
    add(statement, {.op = "prim::CallMethod", .operands = {object, literal_text("__exit__"), none, none, none}}, 1);
  }

  /// A nested function is only ever printed to be forked on the next line, so it can run where it stands.
  void closure(const Statement& statement) {
    aten::Operand result;
    variables_.scope([&] { result = function_body(statement.body); });
    assign(statement, *statement.target, result);
  }

  const FunctionSyntax& syntax_;
  const Context& context_;
  Variables variables_;
  Emitter emitter_;
  ExpressionCompiler expressions_;
};

}  // namespace

aten::Function compile_function(std::string name, const FunctionSyntax& syntax, const Context& context) {
  aten::Function function{.name = std::move(name), .result_type = syntax.result_type};
  for (const Declaration& declared : syntax.parameters) {
    function.parameters.push_back({.name = declared.name, .type = declared.type});
    if (declared.value) function.parameters.back().default_value = constant_of(*declared.value, context);
  }
  FunctionCompiler(syntax, context, function).run();
  return function;
}

}  // namespace torchport::torchscript
