#include "graph/model.h"

namespace torchport {

const aten::Function* Model::find_method(std::string_view class_name, std::string_view name) const {
  const auto found = functions.find(fmt::format("{}.{}", class_name, name));
  return found == functions.end() ? nullptr : &found->second;
}

std::vector<std::string_view> Model::methods() const {
  std::vector<std::string_view> names;
  const auto* module = root.get_if<Instance*>();
  if (module == nullptr) return names;
  const std::string prefix = fmt::format("{}.", (*module)->class_name);
  for (auto next = functions.lower_bound(prefix); next != functions.end() && next->first.starts_with(prefix); ++next) {
    const std::string_view name = std::string_view(next->first).substr(prefix.size());
    if (!name.starts_with("__") && name.find('.') == std::string_view::npos) names.push_back(name);
  }
  return names;
}

}  // namespace torchport
