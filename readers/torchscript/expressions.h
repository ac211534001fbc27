// Turns TorchScript expressions into aten nodes.
//
// Nothing is typed or evaluated here: `torch.add(a, b)` is `aten::add` whatever it adds. A constant makes no node, but
// stays a literal operand of the nodes that use it. A function, as a value, is its qualified name.
#pragma once

#include "graph/model.h"
#include "readers/emitter.h"
#include "readers/torchscript/syntax.h"
#include "readers/torchscript/variables.h"

namespace torchport::torchscript {

/// What the code of one file can refer to.
struct Context {
  Source source;
  const SourceMap* map;
  Model& model;                      // Has all of the classes, though not yet all of the functions.
  std::span<const Datum> constants;  // `CONSTANTS.c0` and on.
};

/// The value of a default argument or of a class's constant.
Datum constant_of(const Expression& expression, const Context& context);

class ExpressionCompiler {
 public:
  ExpressionCompiler(const Context& context, const Variables& variables, Emitter& emitter)
      : context_(context), variables_(variables), emitter_(emitter) {}

  aten::Operand compile(const Expression& expression);
  /// Compiles each of `expressions` in turn, after any `leading` operands.
  Operands compile(std::span<const Expression> expressions, Operands leading = {});

 private:
  using Arguments = std::span<const Expression>;

  aten::Operand add(const Expression& at, std::string_view op, Operands operands, aten::Type type = {});
  aten::Operand global(const Expression& name);
  aten::Operand container(const Expression& container);
  aten::Operand call(const Expression& at, const Expression& callee, Arguments arguments);
  aten::Operand call_global(const Expression& at, std::string_view name, Arguments arguments);
  aten::Operand call_builtin(const Expression& at, std::string_view name, Arguments arguments);
  aten::Operand annotate(const Expression& at, aten::Type type, const Expression& value);

  const Context& context_;
  const Variables& variables_;
  Emitter& emitter_;
};

}  // namespace torchport::torchscript
