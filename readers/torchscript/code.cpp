#include "readers/torchscript/code.h"

#include "readers/text.h"
#include "readers/torchscript/backends.h"
#include "readers/torchscript/debug_records.h"
#include "readers/torchscript/hooks.h"
#include "readers/torchscript/statements.h"

namespace torchport::torchscript {
namespace {

using enum aten::Class::Kind;

struct ParsedFile {
  std::string qualifier;
  Context context;
  FileSyntax syntax;

  std::string qualified(std::string_view name) const { return fmt::format("{}.{}", qualifier, name); }
};

ParsedFile parse(CodeFile file, std::span<const Datum> constants, Model& model) {
  const Source source{model.heap.text(file.name), as_text(file.content.bytes)};
  const auto records = std::make_shared<const DebugRecords>(source, std::move(file.debug_records));
  model.heap.keep(file.content.owner);
  model.heap.keep(records);
  model.code.push_back({std::move(file.name), source.text, records.get()});
  return {std::move(file.qualifier), {source, records.get(), model, constants}, parse_file(source, model.heap)};
}

/// The strings of a member such as `__parameters__ = ["weight", "bias", ]`.
std::vector<std::string_view> listed_names(const ClassSyntax& syntax, std::string_view list) {
  std::vector<std::string_view> names;
  for (const Declaration& member : syntax.members)
    if (member.name == list && member.value)
      for (const Expression& item : member.value->parts) names.push_back(item.value.as<std::string_view>(list));
  return names;
}

aten::Class declare(const ClassSyntax& syntax, const Context& context) {
  aten::Class declared{.parameters = listed_names(syntax, "__parameters__")};
  if (syntax.base == "Module") declared.kind = kModule;
  if (syntax.base == "NamedTuple") declared.kind = kNamedTuple;
  if (syntax.base == "Enum") declared.kind = kEnum;
  for (const Declaration& member : syntax.members) {
    if (declared.kind == kEnum && member.value)
      declared.constants.items.emplace_back(member.name, constant_of(*member.value, context));
    else if (!member.type.name.empty() && member.type.name != "Final")
      declared.fields.push_back({member.name, member.type});
  }
  return declared;
}

void define(const std::string& name, const FunctionSyntax& syntax, const Context& context) {
  context.model.functions.insert_or_assign(name, compile_function(name, syntax, context));
}

void define(const std::string& name, const ClassSyntax& syntax, const Context& context) {
  Mapping& constants = context.model.classes.at(name).constants;
  for (const Declaration& member : syntax.members)
    if (member.type.name == "Final" && member.value)
      constants.items.emplace_back(member.name, constant_of(*member.value, context));
  if (syntax.base.ends_with("Interface")) return;  // Its methods have no bodies: an object's own class has them.
  for (const FunctionSyntax& method : syntax.methods) define(fmt::format("{}.{}", name, method.name), method, context);

  const auto* root = context.model.root.get_if<Instance*>();
  if (root != nullptr && (*root)->class_name == name)
    apply_hooks(name, listed_names(syntax, "__forward_pre_hooks__"), listed_names(syntax, "__forward_hooks__"),
                context.model);
}

}  // namespace

void add_code(std::vector<CodeFile> files, std::span<const Datum> constants, Model& model) {
  const auto read = [&](CodeFile& file) {
    ParsedFile parsed = parse(std::move(file), constants, model);
    for (const ClassSyntax& syntax : parsed.syntax.classes)
      refuse_compiled_backends(model.classes[parsed.qualified(syntax.name)] = declare(syntax, parsed.context));
    return parsed;
  };
  const auto compile = [](const ParsedFile& file) {
    for (const FunctionSyntax& syntax : file.syntax.functions)
      define(file.qualified(syntax.name), syntax, file.context);
    for (const ClassSyntax& syntax : file.syntax.classes) define(file.qualified(syntax.name), syntax, file.context);
  };
  refuse_compiled_backends(model);

  // A call of a named tuple's class looks like any other, so those and enums are declared before any code is compiled.
  // The other files go one by one, since their trees together would be most of the memory.
  std::vector<ParsedFile> early;
  std::vector<CodeFile*> late;
  for (CodeFile& file : files) {
    const std::string_view text = as_text(file.content.bytes);
    if (contains(text, "NamedTuple") || contains(text, "Enum")) early.push_back(read(file));
    else late.push_back(&file);
  }
  std::ranges::for_each(early, compile);
  for (CodeFile* file : late) compile(read(*file));
}

aten::Type parse_type(std::string_view text, Heap& heap) { return type_of(parse_expression({"a type", text}, heap)); }

}  // namespace torchport::torchscript
