#include "readers/mobile/bytecode.h"

#include "readers/mobile/decompiler.h"
#include "readers/saved_values.h"
#include "readers/torchscript/backends.h"

namespace torchport::mobile {
namespace {

/// Without source, all that is known of a class is what its objects show. Their attributes are in slot order.
void declare_class(const Datum& value, Model& model) {
  const auto* object = value.get_if<Instance*>();
  if (object == nullptr || (*object)->class_name.starts_with("__torch__.torch.classes.")) return;
  const auto [entry, is_new] = model.classes.try_emplace(std::string((*object)->class_name));
  if (!is_new) return;
  aten::Class& declared = entry->second;
  declared.kind = (*object)->state ? aten::Class::Kind::kModule : aten::Class::Kind::kEnum;
  if (!(*object)->state || model.find_method(entry->first, "__setstate__") != nullptr) return;
  for (const auto& [name, attribute] : (*object)->state->as<Mapping*>("an object's attributes")->items)
    declared.fields.push_back({name.as<std::string_view>("an attribute's name")});
}

}  // namespace

void add_bytecode(std::span<const Bytecode> functions, Model& model) {
  torchscript::refuse_compiled_backends(model);
  Sequence saved{{model.root}};
  for (const Bytecode& function : functions) {
    model.functions.insert_or_assign(std::string(function.name), decompile(function, model));
    saved.items.insert(saved.items.end(), function.constants.begin(), function.constants.end());
  }
  Datum everything = &saved;
  visit_values(everything, [&](const Datum& value) { declare_class(value, model); });
}

}  // namespace torchport::mobile
