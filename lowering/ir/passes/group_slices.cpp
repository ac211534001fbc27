// Finds the slices that cut a tensor into parts, as `chunk` and `split` leave them, and makes them one node.
#include <algorithm>
#include <map>

#include "lowering/ir/ops/movement.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

constexpr size_t kMostParts = 64;  // Each part costs as much to look up as all of them.

const Slice* plain_slice(const Node& node) {
  const auto* slice = node.op.as<Slice>();
  const bool is_plain =
      slice != nullptr && slice->step == 1 && slice->start.is_constant() && slice->length.is_constant();
  return is_plain ? slice : nullptr;
}

}  // namespace

void group_slices(Graph& graph) {
  std::map<std::pair<const Value*, int64_t>, std::vector<const Node*>> by_axis;
  for_each_node(graph.body, [&](const Node& node) {
    if (const Slice* slice = plain_slice(node)) by_axis[{node.operands[0].value(), slice->axis}].push_back(&node);
  });

  std::unordered_map<const Node*, std::pair<Op, size_t>> parts;
  for (auto& [cut, slices] : by_axis) {
    std::ranges::sort(slices, {}, [](const Node* node) { return plain_slice(*node)->start.constant(); });
    Split split{cut.second};
    int64_t end = 0;
    for (const Node* node : slices) {
      if (plain_slice(*node)->start != end || plain_slice(*node)->length == 0) break;
      end += split.lengths.emplace_back(plain_slice(*node)->length.constant());
    }
    if (slices.size() < 2 || slices.size() > kMostParts || split.lengths.size() < slices.size() ||
        cut.first->type.shape[cut.second] != end)
      continue;
    const Op shared = split;
    for (size_t i = 0; i < slices.size(); ++i) parts.emplace(slices[i], std::pair(shared, i));
  }

  rewrite(graph, [&](const Node& node, const Tensors& operands) -> std::optional<Tensors> {
    const auto part = parts.find(&node);
    if (part == parts.end()) return std::nullopt;
    return Tensors{emit_all(part->second.first, operands)[part->second.second]};
  });
}

}  // namespace torchport::ir
