#include "converter/inspect/inspect.h"

#include "converter/wording.h"
#include "graph/aten_text.h"
#include "graph/weights.h"
#include "readers/read_model.h"

namespace torchport {
namespace {

std::string signature(std::string_view name, const aten::Function& method) {
  std::vector<std::string> parameters;
  for (size_t i = 1; i < method.parameters.size(); ++i) {
    const std::optional<TensorType>& recorded = method[method.body.parameters[i]].recorded;
    const std::string type = recorded ? to_string(*recorded) : to_text(method.parameters[i].type);
    parameters.push_back(fmt::format("{}{}{}", method.parameters[i].name, type.empty() ? "" : ": ", type));
  }
  const std::string result = to_text(method.result_type);
  return fmt::format("{}({}){}{}", name, join(parameters, ", "), result.empty() ? "" : " -> ", result);
}

}  // namespace

Inspection inspect(const std::filesystem::path& path) {
  const Model model = read_model(path);
  Inspection inspection{.format = model.format, .version = model.version, .tensor_count = named_tensors(model).size()};
  for (const std::string_view name : model.methods())
    inspection.methods.push_back(
        signature(name, *model.find_method(model.root.as<Instance*>("the root")->class_name, name)));
  return inspection;
}

std::string to_text(const Inspection& inspection) {
  std::vector<std::vector<std::string>> rows;
  if (!inspection.version.empty()) rows.push_back({"version", inspection.version});
  for (const std::string& method : inspection.methods) rows.push_back({"method", method});
  rows.push_back({"tensors", std::to_string(inspection.tensor_count)});
  return inspection.format + "\n" + table(rows);
}

}  // namespace torchport
