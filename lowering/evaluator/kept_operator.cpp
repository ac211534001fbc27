#include "lowering/evaluator/kept_operator.h"

#include <algorithm>

#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/boundary.h"

namespace torchport {
namespace {

bool is_whole_number(const Value& value) { return value.is<Size>() || value.is<Condition>(); }

decltype(ir::Attribute::value) attribute_of(const Value& value) {
  if (is_whole_number(value)) return from_value<int64_t>(value);
  if (value.is_number()) return from_value<double>(value);
  if (!value.is<Cell*>()) return from_value<std::string>(value);
  const std::vector<Value>& items = items_of(value);
  if (std::ranges::all_of(items, is_whole_number)) return from_value<Ints>(value);
  if (items[0].is_number()) return from_value<std::vector<double>>(value);
  return from_value<std::vector<std::string>>(value);
}

// The file's symbols may have been renamed since, so each recorded size is matched to an operand's that was the same.
TensorType restated(TensorType type, const std::unordered_map<Size, Size>& sizes) {
  for (Size& size : type.shape)
    if (!size.is_constant()) size = sizes.contains(size) ? sizes.at(size) : unknown_size();
  return type;
}

}  // namespace

Value keep_operator(const Call& call, const aten::Function& function, const aten::Node& node) {
  ir::Custom custom{std::string(call.op)};
  Tensors operands;
  std::unordered_map<Size, Size> sizes;
  for (size_t i = 0; i < call.arguments.size(); ++i) {
    const auto& [value, keyword] = call.arguments[i];
    if (value.is<View*>()) {
      operands.push_back(from_value<Tensor>(value));
      const auto* id = std::get_if<aten::ValueId>(&node.operands.at(i).source);
      const TensorType recorded = id != nullptr ? function[*id].recorded.value_or(TensorType()) : TensorType();
      for (int64_t axis = 0; axis < std::min(recorded.rank(), operands.back().rank()); ++axis)
        sizes.emplace(recorded.shape[axis], operands.back().size(axis));
    } else if (value.is<Cell*>() && !items_of(value).empty() && items_of(value)[0].is<View*>()) {
      std::ranges::copy(from_value<Tensors>(value), std::back_inserter(operands));
    } else if (!value.is<None>()) {
      custom.attributes.push_back(
          {keyword.empty() ? fmt::format("arg{}", i) : std::string(keyword), attribute_of(value)});
    }
  }
  const auto is_recorded = [&](aten::ValueId result) { return function[result].recorded.has_value(); };
  if (node.results.empty() || !std::ranges::all_of(node.results, is_recorded)) {
    throw Error("the file does not record the types of the results of `{}`, so it cannot be kept", call.op)
        .help("save the model with `torch.export`, which records them, and let the operator return tensors");
  }
  for (const aten::ValueId result : node.results) custom.results.push_back(restated(*function[result].recorded, sizes));
  std::vector<Value> results;
  for (const Tensor& result : ir::emit_all(custom, operands)) results.emplace_back(make_view(result));
  return results.size() == 1 ? results[0] : make_tuple(results);
}

}  // namespace torchport
