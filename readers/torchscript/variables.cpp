#include "readers/torchscript/variables.h"

namespace torchport::torchscript {

std::optional<aten::Operand> Variables::find(std::string_view name) const {
  const auto found = values_.find(name);
  return found == values_.end() ? std::nullopt : found->second;
}

void Variables::assign(std::string_view name, aten::Operand value) {
  overwritten_.emplace_back(name, std::exchange(values_[name], value));
}

Variables::Assignments Variables::scope(const std::function<void()>& body) {
  const size_t start = overwritten_.size();
  body();
  Assignments assigned;
  for (; overwritten_.size() > start; overwritten_.pop_back()) {
    const auto& [name, earlier] = overwritten_.back();
    assigned.emplace(name, *std::exchange(values_[name], earlier));  // Going backwards, the first is the last.
  }
  return assigned;
}

}  // namespace torchport::torchscript
