#include "lowering/ir/passes/symbols.h"

namespace torchport::ir {

void SymbolTable::define(const std::vector<SymbolSource>& offers) {
  for (const SymbolSource& offer : offers)
    if (sources_.try_emplace(offer.symbol, offer).second) in_order_.push_back(offer.symbol);
}

const SymbolSource* SymbolTable::find(const Size& symbol) const {
  const auto found = sources_.find(symbol);
  return found != sources_.end() ? &found->second : nullptr;
}

void SymbolTable::within(const Block& block, const std::function<void()>& walk) {
  const size_t outer_count = in_order_.size();
  define(symbols_defined_by(block.parameters));
  walk();
  for (; in_order_.size() > outer_count; in_order_.pop_back()) sources_.erase(in_order_.back());
}

Shape sizes_in(const Op& op) {
  Shape sizes;
  for (const Field& field : op.fields()) {
    if (const auto* one = std::get_if<Size*>(&field.value)) sizes.push_back(**one);
    if (const auto* many = std::get_if<Shape*>(&field.value))
      sizes.insert(sizes.end(), (*many)->begin(), (*many)->end());
  }
  return sizes;
}

}  // namespace torchport::ir
