#include "lowering/entry/recorded_types.h"

namespace torchport {
namespace {

using Meanings = std::unordered_map<Size, Size>;

// Learns the one symbol of `recorded` from `actual`, where the first is linear in it. Gives whether it did.
bool solve(const Size& recorded, const Size& actual, Meanings& meanings) {
  const std::vector<Size> symbols = symbols_in(recorded);
  if (symbols.size() != 1 || meanings.contains(symbols[0])) return false;
  const auto at = [&](int64_t value) { return substitute(recorded, [&](const Size&) { return value; }); };
  const Size slope = at(2) - at(1);
  const Size offset = at(1) - slope;
  return slope != 0 && recorded == slope * symbols[0] + offset &&
         meanings.emplace(symbols[0], (actual - offset) / slope).second;
}

}  // namespace

void apply_recorded_types(Signature& signature, const std::vector<const aten::Value*>& recorded,
                          const std::vector<Condition>& guards) {
  struct Axis {
    const Size& saved;
    Size& actual;
    bool is_known;
    size_t input;
  };
  const auto refuse_input = [&](size_t i) {
    refuse("the input `{}` was saved as {}, and cannot be {}", signature.inputs[i].name, *recorded[i]->recorded,
           *signature.inputs[i].type);
  };
  std::vector<Axis> axes;
  for (size_t i = 0; i < recorded.size(); ++i) {
    const std::optional<TensorType>& saved = recorded[i]->recorded;
    std::optional<TensorType>& type = signature.inputs[i].type;
    if (!saved) continue;
    const bool is_given = type.has_value();
    if (!is_given) type = saved;
    if (type->dtype != saved->dtype || type->rank() != saved->rank()) refuse_input(i);
    for (int64_t axis = 0; axis < saved->rank(); ++axis)
      axes.push_back({saved->shape[axis], type->shape[axis], is_given, i});
  }

  // What the user gave says most. A size such as `2*n` that is the only clue to `n` gets a name of its own.
  Meanings meanings;
  for (const Axis& axis : axes)
    if (axis.is_known) solve(axis.saved, axis.actual, meanings);
  for (const Axis& axis : axes)
    if (axis.saved.kind() == Size::Kind::kSymbol) solve(axis.saved, axis.actual, meanings);
  for (Axis& axis : axes) {
    const Size own = Size::symbol(fmt::format("size_{}", meanings.size()));
    if (!solve(axis.saved, own, meanings)) continue;
    axis.actual = own;
    axis.is_known = true;
  }

  const auto meaning = [&](const Size& symbol) { return meanings.contains(symbol) ? meanings.at(symbol) : symbol; };
  Signature restated{.guards = guards};
  restated.substitute(meaning);
  signature.guards = restated.guards;
  for (const Axis& axis : axes) {
    const Size meant = substitute(axis.saved, meaning);
    if (!axis.is_known) axis.actual = meant;
    if (!possibly(equal(axis.actual, meant))) refuse_input(axis.input);
    if (axis.actual != meant) signature.guards.push_back(equal(axis.actual, meant));
  }
  for (size_t i = 0; i < recorded.size(); ++i)
    if (const std::optional<Size>& size = recorded[i]->size;
        size && size->kind() == Size::Kind::kSymbol && !meanings.contains(*size))
      signature.inputs[i].symbol = size;
}

}  // namespace torchport
