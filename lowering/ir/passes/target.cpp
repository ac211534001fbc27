#include "lowering/ir/passes/target.h"

#include <cmath>

#include "lowering/ir/build/values.h"

namespace torchport::ir {

Tensors native_all(std::string name, const Tensors& inputs, TensorTypes results, Attributes attributes) {
  Native op{std::move(name), std::move(results), std::move(attributes)};
  Tensors operands;
  for (int64_t i = 0; i < std::ssize(inputs); ++i) {
    if (inputs[i].value() != nullptr) operands.push_back(inputs[i]);
    else op.omitted.push_back(i);
  }
  return emit_all(std::move(op), std::move(operands));
}

Tensor native(std::string name, const Tensors& inputs, TensorType result, Attributes attributes) {
  return native_all(std::move(name), inputs, {std::move(result)}, std::move(attributes)).front();
}

Tensors Site::node(std::string name, const Tensors& inputs, Attributes attributes) const {
  return native_all(std::move(name), inputs, out, std::move(attributes));
}

std::optional<double> Site::setting(size_t operand) const {
  const std::optional<double> number = known_number(in[operand]);
  return number && !std::isnan(*number) && in[0].shape() == out[0].shape ? number : std::nullopt;
}

void Target::add(Function function, Support support, std::function<Tensors(const Site&)> form) {
  forms_[info(function).name].push_back(
      {support, [form = std::move(form)](const Op& /*op*/, const Site& at) { return form(at); }});
}

void Target::add(std::initializer_list<Row> rows) {
  for (const Row& row : rows)
    add(row.function, row.support, [row](const Site& at) { return at.node(row.name, at.in, row.attributes); });
}

std::span<const Target::Form> Target::forms_of(const Op& op) const {
  const auto found = forms_.find(name_of(op));
  return found != forms_.end() ? found->second : std::span<const Form>();
}

std::string_view name_of(const Op& op) {
  const auto* elementwise = op.as<Elementwise>();
  return elementwise != nullptr ? info(elementwise->function).name : op.kind().name;
}

}  // namespace torchport::ir
