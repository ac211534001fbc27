// Cancels reshapes that only fold the leading axes for a matrix product, and unfold them afterwards.
//
// PyTorch's `addmm` and `bmm` take one rank each, so models and decompositions wrap them in reshapes. The IR's product
// takes any rank, and runtimes fuse its neighbours only when no reshape stands between them.
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/reduce.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

constexpr int kFarthest = 4;  // Nodes between the two reshapes.

class Canceller : public Rewriter {
 public:
  explicit Canceller(Graph& graph) : Rewriter(graph), uses_(count_uses(graph)) {}

 private:
  void visit(const Node& node) override {
    const auto* last = node.op.as<Reshape>();
    const auto direct = last != nullptr ? made_in_shape(node.operands[0], last->shape, kFarthest) : std::nullopt;
    builder.origin = node.origin;
    if (direct) replace(node.results, {*direct});
    else copy(node);
  }

  // Makes `x` again, in another shape, if each path back from it soon comes to a reshape that can take the change.
  std::optional<Tensor> made_in_shape(Tensor x, const Shape& shape, int reach) {
    if (made_by<Reshape>(x) != nullptr) return emit(Reshape{shape}, replaced({x}));
    if (reach == 0 || x.value()->producer == nullptr || uses_.at(x.value()) > 1 || shape.empty()) return std::nullopt;
    const Node& node = *x.value()->producer;
    if (node.op.as<MatMul>() == nullptr && node.op.as<Elementwise>() == nullptr) return std::nullopt;
    Tensors operands = replaced(node.operands);
    for (size_t i = 0; i < operands.size(); ++i) {
      const std::optional<Shape> wanted = operand_shape(node, i, shape);
      if (!wanted) return std::nullopt;
      if (*wanted == operands[i].shape()) continue;
      const std::optional<Tensor> operand = made_in_shape(node.operands[i], *wanted, reach - 1);
      if (!operand) return std::nullopt;
      operands[i] = *operand;
    }
    builder.origin = node.origin;
    const Tensor result = emit(node.op, operands);
    return result.shape() == shape ? std::optional(result) : std::nullopt;
  }

  // The shape that an operand needs, for the node to give the same elements in `shape`.
  static std::optional<Shape> operand_shape(const Node& node, size_t index, const Shape& shape) {
    const Shape& old = node.results[0].shape();
    const Shape& own = node.operands[index].shape();
    const auto keeps_last = [&](int64_t count) { return part_of(old, -count) == part_of(shape, -count); };
    if (node.op.as<Elementwise>() != nullptr) {
      if (own == old) return shape;
      return own.empty() || keeps_last(std::ssize(own)) ? std::optional(own) : std::nullopt;
    }
    if (shape.size() < 2 || !keeps_last(1)) return std::nullopt;
    if (node.operands[1].rank() == 2) return index == 1 ? own : with_size(shape, -1, own.back());
    if (!keeps_last(2) || part_of(own, 0, -2) != part_of(old, 0, -2)) return std::nullopt;
    return joined(part_of(shape, 0, -2), part_of(own, -2));
  }

  UseCounts uses_;
};

}  // namespace

void cancel_reshapes(Graph& graph) { Canceller(graph).run(); }

}  // namespace torchport::ir
