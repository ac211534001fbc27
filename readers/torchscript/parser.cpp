// Recursive descent over the tokens, with one function for each form in syntax.h.

#include <algorithm>

#include "readers/text.h"
#include "readers/torchscript/syntax.h"

namespace torchport::torchscript {
namespace {

using Form = Expression::Kind;

constexpr int kDeepestNesting = 500;

class Parser {
 public:
  Parser(const Source& source, Heap& heap) : source_(source), heap_(heap), tokens_(tokenize(source)) {}

  FileSyntax file() {
    FileSyntax file;
    while (!at(Token::Kind::kEnd)) {
      if (take("class")) file.classes.push_back(class_definition());
      else if (take("def")) file.functions.push_back(function());
      else if (take("import") || take("op_version_set")) skip_line();
      else fail("a class or a function");
    }
    return file;
  }

  Expression lone_expression() {
    Expression whole = expression();
    end_line();
    return whole;
  }

 private:
  // Tokens.

  const Token& peek(size_t ahead = 0) const { return tokens_[std::min(next_ + ahead, tokens_.size() - 1)]; }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  bool take(Token::Kind kind) { return at(kind) && ++next_ != 0; }
  bool take(std::string_view text) { return peek().text == text && ++next_ != 0; }

  void expect(std::string_view text) {
    if (!take(text)) fail(fmt::format("`{}`", text));
  }
  std::string_view expect(Token::Kind kind, std::string_view what) {
    if (!at(kind)) fail(what);
    return tokens_[next_++].text;
  }
  std::string_view name() { return expect(Token::Kind::kName, "a name"); }
  void end_line() { expect(Token::Kind::kNewline, "the end of the line"); }
  void skip_line() {
    while (!take(Token::Kind::kNewline)) ++next_;
  }
  [[noreturn]] void fail(std::string_view expected) const {
    source_.fail(peek().position, fmt::format("expected {}", expected));
  }

  /// Counts a level of the tree, since all that walks it recurses.
  void deepen() {
    if (++depth_ > kDeepestNesting)
      source_.fail(peek().position, fmt::format("the code is nested more than {} deep", kDeepestNesting));
  }

  template <class Item>
  void list(std::string_view close, Item item) {
    while (!take(close)) {
      item();
      if (!take(",") && peek().text != close) fail(fmt::format("`,` or `{}`", close));
    }
  }

  template <class Line>
  void indented(Line line) {
    expect(":");
    end_line();
    if (!take(Token::Kind::kIndent)) return;  // PyTorch prints a class without members so.
    deepen();
    while (!take(Token::Kind::kDedent)) {
      if (peek(1).kind == Token::Kind::kNewline && take("pass")) end_line();
      else line();
    }
    --depth_;
  }

  // Definitions.

  ClassSyntax class_definition() {
    ClassSyntax definition{.name = name()};
    if (take("(")) list(")", [&] { definition.base = name(); });
    indented([&] {
      if (peek(1).kind == Token::Kind::kName && take("def")) definition.methods.push_back(function());
      else definition.members.push_back(member());
    });
    return definition;
  }

  Declaration member() {
    Declaration member;
    if (peek(1).text == "[" && take("__annotations__")) {  // A field whose name is no identifier.
      expect("[");
      member.name = string();
      expect("]");
      expect("=");
      member.type = type_of(expression());
    } else {
      member = declaration();
    }
    end_line();
    return member;
  }

  Declaration declaration() {
    Declaration declared{.name = name()};
    if (take(":")) declared.type = type_of(expression());
    if (take("=")) declared.value = expression();
    return declared;
  }

  FunctionSyntax function() {
    FunctionSyntax definition{.name = name()};
    expect("(");
    list(")", [&] {
      if (!take("*")) definition.parameters.push_back(declaration());
    });
    if (take("->")) definition.result_type = type_of(expression());
    last_mention_ = {};
    definition.body = block();
    definition.last_mention = std::exchange(last_mention_, {});
    return definition;
  }

  // Statements.

  std::vector<Statement> block() {
    std::vector<Statement> statements;
    indented([&] {
      Statement& next = statements.emplace_back(Statement{.position = peek().position});
      statement(next);
      next.end = peek().position;
    });
    return statements;
  }

  void statement(Statement& into) {
    using enum Statement::Kind;
    if (take("if")) {
      into.kind = kIf;
      into.value = expression();
      into.body = block();
      if (take("else")) into.otherwise = block();
    } else if (take("for")) {
      into.kind = kFor;
      into.target = variable();
      expect("in");
      expect("range");
      into.value = atom();
      into.body = block();
    } else if (take("while")) {
      into.kind = kWhile;
      into.value = expression();
      into.body = block();
    } else if (take("with")) {
      into.kind = kWith;
      into.value = expression();
      if (take("as")) into.target = variable();
      into.body = block();
    } else if (take("def")) {
      into.kind = kClosure;
      into.target = variable();
      expect("(");
      expect(")");
      if (take("->")) expression();
      into.body = block();
    } else {
      into.kind = take("return") ? kReturn : kAssign;
      into.value = expressions();
      if (take(":")) expression();  // Values are untyped, so an annotation says nothing.
      if (take("=")) into.target = std::exchange(into.value, expressions());
      end_line();
    }
  }

  // Expressions.

  /// One expression, or a tuple of them if there is a comma.
  Expression expressions() {
    Expression first = expression();
    if (peek().text != ",") return first;
    Expression tuple{.kind = Form::kTuple, .position = peek().position};
    tuple.parts.push_back(std::move(first));
    while (take(",") && !at(Token::Kind::kNewline) && peek().text != "=" && peek().text != ")")
      tuple.parts.push_back(expression());
    return tuple;
  }

  Expression expression() {
    const int outer_depth = depth_;
    deepen();
    Expression whole = atom();
    while (peek().text == "." || peek().text == "(" || peek().text == "[") {
      deepen();
      whole = suffixed(std::move(whole));
    }
    depth_ = outer_depth;
    return whole;
  }

  Expression suffixed(Expression operand) {
    Expression whole{.position = peek().position};
    whole.parts.push_back(std::move(operand));
    if (take(".")) {
      whole.kind = Form::kAttribute;
      whole.name = name();
    } else if (take("(")) {
      whole.kind = Form::kCall;
      list(")", [&] { whole.parts.push_back(argument()); });
    } else if (take("[")) {
      whole.kind = Form::kSubscript;
      list("]", [&] {
        whole.parts.push_back(expression());
        if (!take(":")) return;
        whole.kind = Form::kSlice;
        whole.parts.push_back(expression());
      });
    }
    return whole;
  }

  Expression argument() {
    if (peek(1).text != "=") return expression();
    const std::string_view keyword = name();
    expect("=");
    Expression value = expression();
    value.keyword = keyword;
    return value;
  }

  Expression atom() {
    Expression atom{.position = peek().position};
    const std::string_view text = peek().text;
    if (text == "torch" || text == "ops" || text == "CONSTANTS" || text == "__torch__") return global();
    if (at(Token::Kind::kNumber) || text == "inf" || text == "nan") {
      atom.value = number();
    } else if (at(Token::Kind::kString)) {
      atom.value = string();
    } else if (take("True") || take("False")) {
      atom.value = text == "True";
    } else if (take("(")) {
      if (take(")")) return {.kind = Form::kTuple, .position = atom.position};
      atom = expressions();
      expect(")");
    } else if (take("[")) {
      atom.kind = Form::kList;
      list("]", [&] { atom.parts.push_back(expression()); });
    } else if (take("{")) {
      atom.kind = Form::kDict;
      list("}", [&] {
        atom.parts.push_back(expression());
        expect(":");
        atom.parts.push_back(expression());
      });
    } else if (!take("None")) {
      return variable();
    }
    return atom;
  }

  Expression variable() {
    const Expression variable{
        .kind = Form::kName, .position = peek().position, .name = expect(Token::Kind::kName, "a value")};
    last_mention_[variable.name] = variable.position;
    return variable;
  }

  Expression global() {
    const uint32_t start = peek().position;
    std::string_view last = name();
    const bool is_constant = last == "CONSTANTS";  // Which is a value after one dot, and may have attributes.
    while ((!is_constant || last == "CONSTANTS") && take(".")) last = name();
    return {.kind = Form::kGlobal, .position = start, .name = {&source_.text[start], last.data() + last.size()}};
  }

  Datum number() {
    const std::string_view text = peek().text;
    if (const std::optional<int64_t> integer = number_from<int64_t>(text)) {
      ++next_;
      return *integer;
    }
    if (text.ends_with('j')) return Complex{0, real()};
    const double first = real();
    if (at(Token::Kind::kNumber) && peek().text.ends_with('j')) return Complex{first, real()};
    return first;
  }

  double real() {
    std::string_view text = peek().text;
    if (text.starts_with('+')) text.remove_prefix(1);
    const std::optional<double> value = number_from<double>(text.substr(0, text.find('j')));
    if (!value) fail("a number");
    ++next_;
    return *value;
  }

  std::string_view string() {
    const std::string_view quoted = expect(Token::Kind::kString, "a string");
    const std::string_view text = quoted.substr(1, quoted.size() - 2);
    return text.find('\\') == std::string_view::npos ? text : heap_.text(unescape(text));
  }

  const Source& source_;
  Heap& heap_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
  std::unordered_map<std::string_view, uint32_t> last_mention_;
};

}  // namespace

FileSyntax parse_file(const Source& source, Heap& heap) { return Parser(source, heap).file(); }

Expression parse_expression(const Source& source, Heap& heap) { return Parser(source, heap).lone_expression(); }

aten::Type type_of(const Expression& annotation) {
  if (annotation.kind == Form::kLiteral) return {"NoneType"};
  if (annotation.parts.empty()) return {std::string(annotation.name)};
  const bool is_generic = annotation.kind == Form::kSubscript;
  aten::Type type{is_generic ? std::string(annotation.parts[0].name) : "Union"};
  for (const Expression& part : std::span(annotation.parts).subspan(is_generic ? 1 : 0))
    if (part.kind != Form::kTuple) type.arguments.push_back(type_of(part));  // `Tuple[()]` has no arguments.
  return type;
}

}  // namespace torchport::torchscript
