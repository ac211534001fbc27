// The syntax tree of a TorchScript file.
//
// A saved model does not hold its author's Python, but its compiled graph printed back as a much smaller Python: every
// operator is a call, `break` and early returns have become flags, and a function ends in its only `return`.
#pragma once

#include <unordered_map>

#include "graph/aten.h"
#include "readers/torchscript/lexer.h"

namespace torchport::torchscript {

struct Expression {
  enum class Kind : uint8_t {
    kLiteral,    // `value`
    kName,       // `name`
    kGlobal,     // `name` is dotted, and starts with `torch`, `ops`, `CONSTANTS` or `__torch__`.
    kAttribute,  // parts[0].name
    kCall,       // parts[0](parts[1], ...)
    kSubscript,  // parts[0][parts[1], ...]
    kSlice,      // parts[0][parts[1]:parts[2]]
    kList,
    kTuple,
    kDict,  // Keys and values alternate.
  };

  Kind kind = Kind::kLiteral;
  uint32_t position = 0;  // Of its own first token, not its operand's: debug records go by that.
  std::string_view name;
  Datum value;
  std::vector<Expression> parts;
  std::string_view keyword;  // Of an argument.
};

struct Statement {
  enum class Kind : uint8_t {
    kAssign,   // target = value
    kIf,       // if value: body else: otherwise
    kFor,      // for target in range(value): body
    kWhile,    // while value: body
    kWith,     // with value as target: body
    kClosure,  // def target(): body
    kReturn,   // return value
  };

  Kind kind = Kind::kAssign;
  uint32_t position = 0;
  uint32_t end = 0;
  std::optional<Expression> target;  // A bare call is an assignment to nothing.
  Expression value;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
};

/// A parameter or a member of a class: `name: type = value`.
struct Declaration {
  std::string_view name;
  aten::Type type;
  std::optional<Expression> value;
};

struct FunctionSyntax {
  std::string_view name;
  std::vector<Declaration> parameters;
  aten::Type result_type;
  std::vector<Statement> body;
  std::unordered_map<std::string_view, uint32_t> last_mention;  // The position of each variable's.
};

struct ClassSyntax {
  std::string_view name;
  std::string_view base;
  std::vector<Declaration> members;
  std::vector<FunctionSyntax> methods;
};

struct FileSyntax {
  std::vector<ClassSyntax> classes;
  std::vector<FunctionSyntax> functions;
};

/// The tree points into the source's text, and into `heap` for strings that had escapes.
FileSyntax parse_file(const Source& source, Heap& heap);
Expression parse_expression(const Source& source, Heap& heap);

/// Reads an expression as a type. A tuple of types, as `isinstance` takes, is their Union.
aten::Type type_of(const Expression& annotation);

}  // namespace torchport::torchscript
