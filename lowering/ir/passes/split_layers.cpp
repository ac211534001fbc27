// Makes a layer of its own for each part of a linear layer whose result is only cut up.
//
// Models often compute queries, keys and values in one product, and then take them apart. That copies all of the
// result, and hides the three from a runtime that looks for attention. Cutting the weight instead is free.
#include <algorithm>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/reduce.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

constexpr size_t kMostLayers = 4;  // Narrower products would be slower than the copy.

struct Cut {
  int64_t axis = 0;
  int64_t start = 0;
  int64_t length = 1;
  bool drops_axis = false;
};

std::optional<Cut> cut_made_by(const Node* node) {
  if (node == nullptr) return std::nullopt;
  if (const auto* part = node->op.as<Slice>();
      part != nullptr && part->step == 1 && is_static(Shape{part->start, part->length}))
    return Cut{part->axis, part->start.constant(), part->length.constant()};
  const auto* pick = node->op.as<Gather>();
  const TensorData* index = pick != nullptr ? known_data(node->operands[1]) : nullptr;
  if (index == nullptr || index->rank() > 0 || index->integers()[0] < 0) return std::nullopt;
  return Cut{pick->axis, index->integers()[0], 1, true};
}

class LayerSplitter : public Rewriter {
 public:
  explicit LayerSplitter(Graph& graph) : Rewriter(graph) {
    for_each_use(graph.body, [&](Tensor value, const Node* user) { users_[value.value()].push_back(user); });
  }

 private:
  void visit(const Node& node) override {
    const std::optional<Cut> cut = cut_made_by(&node);
    const auto direct =
        cut && is_only_cut_up(node.operands[0], cut->axis) ? part_made(node.operands[0], *cut) : std::nullopt;
    builder.origin = node.origin;
    if (direct) replace(node.results, {*direct});
    else copy(node);
  }

  bool is_only_cut_up(Tensor x, int64_t axis) const {
    const std::vector<const Node*>& users = users_.at(x.value());
    if (users.size() > kMostLayers) return false;
    int64_t total = 0;
    for (const Node* user : users) {
      const std::optional<Cut> cut = cut_made_by(user);
      if (!cut || cut->axis != axis || !certainly(cut->start + cut->length <= x.size(axis))) return false;
      total += cut->length;
    }
    return x.size(axis) == total;
  }

  // Makes just that part of `x`, if the cut can be carried back to a weight.
  std::optional<Tensor> part_made(Tensor x, const Cut& cut) {
    const Node* node = x.value()->producer;
    if (node == nullptr || node->operands.empty()) return std::nullopt;
    const Tensor from = node->operands[0];
    const auto carried_back = [&](const Cut& earlier) {
      std::optional<Tensor> part = users_.at(from.value()).size() == 1 ? part_made(from, earlier) : std::nullopt;
      builder.origin = node->origin;
      return part;
    };

    if (const auto* turn = node->op.as<Transpose>()) {
      const int64_t axis = turn->order[cut.axis];
      const std::optional<Tensor> part = carried_back({axis, cut.start, cut.length, cut.drops_axis});
      Ints order = turn->order;
      if (cut.drops_axis) {
        std::erase(order, axis);
        for (int64_t& other : order) other -= other > axis ? 1 : 0;
      }
      return part ? std::optional(permute(*part, order)) : std::nullopt;
    }
    if (node->op.as<Reshape>() != nullptr) {
      const Shape outer = part_of(x.shape(), 0, cut.axis);
      const Shape inner = part_of(x.shape(), cut.axis + 1);
      if (from.rank() != cut.axis + 1 || outer != part_of(from.shape(), 0, -1) || !is_static(inner))
        return std::nullopt;
      const int64_t run = product(inner).constant();
      const std::optional<Tensor> part = carried_back({cut.axis, cut.start * run, cut.length * run});
      const Shape shape = joined(cut.drops_axis ? outer : joined(outer, {cut.length}), inner);
      return part ? std::optional(reshape(*part, shape)) : std::nullopt;
    }

    if (cut.drops_axis || cut.axis != x.rank() - 1 || node->operands.size() != 2) return std::nullopt;
    const Tensor weight = node->operands[1];
    const auto columns = [&] { return slice(replaced({weight})[0], -1, cut.start, cut.length); };
    if (const auto* sum = node->op.as<Elementwise>(); sum != nullptr && sum->function == Function::kAdd) {
      const bool is_bias =
          known_data(weight) != nullptr && weight.shape() == Shape{x.size(-1)} && from.shape() == x.shape();
      const std::optional<Tensor> part = is_bias ? carried_back(cut) : std::nullopt;
      return part ? std::optional(*part + columns()) : std::nullopt;
    }
    // Such a weight has to be rearranged on its way out in any case.
    const bool is_transposed = made_by<Transpose>(weight) != nullptr && known_data(operand_of(weight)) != nullptr;
    if (node->op.as<MatMul>() == nullptr || !is_transposed) return std::nullopt;
    builder.origin = node->origin;
    return emit(node->op, {replaced({from})[0], columns()});
  }

  std::unordered_map<const Value*, std::vector<const Node*>> users_;
};

}  // namespace

void split_layers(Graph& graph) { LayerSplitter(graph).run(); }

}  // namespace torchport::ir
