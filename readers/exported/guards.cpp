#include "readers/exported/guards.h"

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "readers/exported/expressions.h"
#include "readers/text.h"

namespace torchport::exported {
namespace {

class Guards {
 public:
  Guards(const NamedInputs& inputs, aten::Function& function) : inputs_(inputs), function_(function) {
    for (const auto& [name, id] : inputs) {
      const aten::Value& input = function[id];
      for (const Size& size : input.recorded ? input.recorded->shape : Shape{input.size.value_or(0)})
        for (const Size& symbol : symbols_in(size)) input_symbols_.insert(symbol);
    }
  }

  // Sizes that come from data have ranges too, which the graph's own nodes check.
  void add_range(const Json& range) {
    const Size size = parse_size_expression(Json::unescape(range.key()));
    if (!std::ranges::all_of(symbols_in(size), [&](const Size& symbol) { return input_symbols_.contains(symbol); }))
      return;
    if (const Json& least = range.find("min_val"); !least.is_null() && least.integer() > 2)
      add(size >= least.integer());
    if (const Json& most = range.find("max_val"); !most.is_null()) add(size <= most.integer());
  }

  // Two of `[input, axis]`.
  void add_equality(const Json& pair) {
    const auto size = [&](const Json& side) { return input_size({side.at(0).text()}, side.at(1).integer()); };
    add(equal(size(pair.at(0)), size(pair.at(1))));
  }

  void add_code(const std::string& code) {
    if (contains(code, ".stride()") || contains(code, ".storage_offset()")) return;  // Our inputs have no layout.
    add(parse_guard(code, [&](const auto& path, auto axis) { return input_size(path, axis); }));
  }

 private:
  void add(const Condition& guard) {
    if (!is_formality(guard) && seen_.insert(guard.bit()).second) function_.guards.push_back(guard);
    const std::vector<Size> symbols = symbols_in(guard.bit());
    if (symbols.size() == 2 && guard == equal(symbols[0], symbols[1])) equal_to_.emplace(symbols[1], symbols[0]);
  }

  Size input_size(const std::vector<std::string>& path, std::optional<int64_t> axis) const {
    auto found = inputs_.find(join(path, "_"));
    // The name of a `**kwargs` parameter is recorded nowhere else.
    if (found == inputs_.end() && !path.empty()) found = inputs_.find(join(std::span(path).subspan(1), "_"));
    require(found != inputs_.end(), "there is no input `{}`", join(path, "."));
    const aten::Value& input = function_[found->second];
    if (!axis && input.size) return *input.size;
    require(axis && input.recorded && input.recorded->has_axis(*axis), "input `{}` has no such size", input.name);
    const Size& size = input.recorded->shape[*axis];
    return equal_to_.contains(size) ? equal_to_.at(size) : size;
  }

  const NamedInputs& inputs_;
  aten::Function& function_;
  std::unordered_set<Size> input_symbols_;
  std::unordered_set<Size> seen_;
  std::unordered_map<Size, Size> equal_to_;  // Once two symbols are equal, most later guards on them say nothing.
};

}  // namespace

void read_guards(const Json& program, const NamedInputs& inputs, aten::Function& function, Emitter& out, Heap& heap) {
  Guards guards(inputs, function);
  for (const Json& range : program.find("range_constraints").items()) guards.add_range(range);
  for (const Json& pair : program.find("equality_constraints").items()) guards.add_equality(pair);
  for (const Json& code : program.find("guards_code").items()) {
    try {
      guards.add_code(code.text());
    } catch (const Error& error) {
      const std::string fault =
          fmt::format("the program holds only if `{}`, which cannot be checked: {}", code.text(), error.what());
      out.add({.op = "prim::RaiseException", .operands = {literal_text(heap.text(fault))}}, 0);
    }
  }
}

}  // namespace torchport::exported
