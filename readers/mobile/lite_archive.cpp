#include "readers/mobile/lite_archive.h"

#include "readers/mobile/bytecode.h"
#include "readers/pickle/archive_pickle.h"
#include "readers/torchscript/archive.h"

namespace torchport::mobile {
namespace {

std::string_view text(const Datum& value) { return value.as<std::string_view>("a name in the bytecode"); }
int32_t number(const Datum& value) { return static_cast<int32_t>(value.as<int64_t>("a number in the bytecode")); }

/// A table is a tuple of `(name, value)`.
const Datum& field(const Datum& table, std::string_view name) {
  for (const Datum& row : table.items("a table of the bytecode"))
    if (const std::vector<Datum>& pair = row.items("a row of the bytecode", 2); text(pair[0]) == name) return pair[1];
  refuse("the bytecode is corrupted: it lacks `{}`", name);
}

const std::vector<Datum>& rows(const Datum& table, std::string_view name) { return field(table, name).items(name); }

/// A function is `(name, code, schema)`. Version 3 has no schema.
Bytecode function_of(const Datum& tuple) {
  const std::vector<Datum>& parts = tuple.items("a function of the bytecode", 2);
  Bytecode function{.name = text(parts[0]), .constants = rows(parts[1], "constants")};
  for (const Datum& row : rows(parts[1], "instructions")) {
    const std::vector<Datum>& items = row.items("an instruction", 3);
    function.instructions.push_back({text(items[0]), number(items[1]), number(items[2])});
  }
  for (const Datum& row : rows(parts[1], "operators")) {
    const std::vector<Datum>& items = row.items("an operator", 2);
    function.operators.push_back({text(items[0]), text(items[1]), items.size() > 2 ? number(items[2]) : -1});
  }
  for (const Datum& type : rows(parts[1], "types")) function.types.push_back(text(type));
  if (parts.size() == 2) return function;
  for (const Datum& row : rows(parts[2], "arguments"))
    function.arguments.push_back({text(field(row, "name")), text(field(row, "type")), field(row, "default_value")});
  for (const Datum& row : rows(parts[2], "returns")) function.result_type = text(field(row, "type"));
  return function;
}

}  // namespace

void read_lite_archive(const ModelFile& file, Model& model) {
  const ZipArchive& zip = *file.zip;
  if (zip.has("constants.pkl") && !zip.names("code/").empty()) return torchscript::read_archive(file, model);
  torchscript::read_common_entries(zip, model);
  model.root = read_pickle(zip, "data.pkl", "data/", model);
  const std::string_view storages = zip.names("bytecode/").empty() ? "constants/" : "bytecode/";
  std::vector<Bytecode> functions;
  size_t length = 0;
  for (const Datum& item : read_pickle(zip, "bytecode.pkl", storages, model).items("`bytecode.pkl`")) {
    if (const auto* version = item.get_if<int64_t>()) model.version += fmt::format(", bytecode version {}", *version);
    else length += functions.emplace_back(function_of(item)).instructions.size();
    require(length <= zip.storage("bytecode.pkl")->size(), "the bytecode is corrupted: functions share their code");
  }
  add_bytecode(functions, model);
}

}  // namespace torchport::mobile
