#include "lowering/evaluator/registry.h"

#include <algorithm>

#include "lowering/evaluator/schema.h"

namespace torchport {

const Schema& Registry::Overload::schema() const {
  if (parsed) return *parsed;
  const auto made = std::make_shared<const Schema>(text);
  const size_t passed = std::ranges::count_if(made->parameters, &Schema::Parameter::is_passed);
  require(passed == arity, "`{}` passes {} arguments but its lowering takes {}", text, passed, arity);
  parsed = made;
  return *parsed;
}

Registry::Overload& Registry::add(std::string_view schema, size_t arity, Body body) {
  const std::string_view names = schema.substr(0, schema.find_first_of(".("));
  const size_t bar = names.rfind('|');
  std::string name(names.substr(bar + 1));
  if (bar != std::string_view::npos) {
    add(fmt::format("{}{}", names.substr(0, bar), schema.substr(names.size())), arity, body);
    if (name.find("::") == std::string::npos) name.insert(0, names.substr(0, names.find("::") + 2));
  }
  return operators_[name].emplace_back(
      Overload{name + std::string(schema.substr(names.size())), arity, std::move(body)});
}

const std::list<Registry::Overload>* Registry::find(std::string_view name) const {
  const auto found = operators_.find(std::string(name));
  return found == operators_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> Registry::names() const {
  std::vector<std::string_view> all;
  for (const auto& [name, overloads] : operators_) all.emplace_back(name);
  std::ranges::sort(all);
  return all;
}

}  // namespace torchport
