// Folds the operations on large constants that the builder leaves alone.
//
// The builder sees one node at a time, so it cannot know whether a weight has other users. Folding one use of a tied
// weight, as GPT-2's output layer transposes its embedding, would store that weight twice.
#include <algorithm>

#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"
#include "lowering/ir/passes/symbols.h"

namespace torchport::ir {
namespace {

constexpr int64_t kNegligibleBytes = 16 << 10;
constexpr int64_t kPieceElements = 1 << 16;
constexpr int64_t kMostBytesAtOnce = 16 << 20;
constexpr int kLongestRecipe = 8;  // Each step of a recipe runs again for each use, on the stack.

int64_t bytes_of(Tensor x) { return x.numel().constant() * element_size(x.dtype()); }

bool is_view(const Op& op) {
  return op.as<Reshape>() != nullptr || op.as<Transpose>() != nullptr || op.as<Slice>() != nullptr;
}

// Works through a few rows at a time, so that memory stays flat.
void stream_elementwise(const Op& op, std::vector<TensorData> in, TensorType out, const Sink& sink) {
  const Ints shape = constants(out.shape);
  for (TensorData& operand : in) {
    operand.storage = storage_of(operand.storage->load());
    operand = operand.broadcast_to(shape);
  }
  const int64_t step = std::max<int64_t>(kPieceElements / (in[0].numel() / shape[0]), 1);
  for (int64_t row = 0; row < shape[0]; row += step) {
    out.shape[0] = std::min(step, shape[0] - row);
    std::vector<TensorData> rows;
    for (const TensorData& operand : in) rows.push_back(operand.slice(0, row, out.shape[0].constant()));
    op.fold(rows, out).stream(sink);
  }
}

TensorData folded(const Op& op, const std::vector<TensorData>& in, Tensor result) {
  const TensorType& out = result.type();
  if (is_view(op) || op.as<Cast>() != nullptr) return op.fold(in, out);
  const auto produce = [op, in, out](const Sink& sink) {
    if (op.as<Elementwise>() != nullptr && out.rank() > 0) return stream_elementwise(op, in, out, sink);
    if (const auto* joined = op.as<Concat>(); joined == nullptr || joined->axis != 0)
      return op.fold(in, out).stream(sink);
    for (const TensorData& part : in) part.stream(sink);
  };
  return TensorData::contiguous(out.dtype, constants(out.shape), computed_storage(bytes_of(result), produce));
}

class WeightFolder {
 public:
  explicit WeightFolder(const Graph& graph) {
    for_each_use(graph.body, [&](Tensor value, const Node* user) { uses_[value.value()].count(user); });
  }

  std::optional<Tensors> operator()(const Node& node, const Tensors& operands) {
    if (!node.op.can_fold() || operands.empty() || !std::ranges::all_of(operands, known_data) || !pays(node))
      return std::nullopt;
    std::vector<TensorData> in;
    int steps = 0;
    for (size_t i = 0; i < operands.size(); ++i) {
      in.push_back(*known_data(operands[i]));
      steps += steps_[node.operands[i].value()];
    }
    if (steps >= kLongestRecipe) return std::nullopt;
    steps_[node.results[0].value()] = steps + (node.op.as<Slice>() != nullptr ? 0 : 1);
    const std::string& label = made_by<Constant>(*std::ranges::max_element(operands, {}, bytes_of))->label;
    return Tensors{constant(folded(node.op, in, node.results[0]), label)};
  }

 private:
  struct Uses {
    void count(const Node* user) {
      const bool is_slice = user != nullptr && user->op.as<Slice>() != nullptr && is_static(user->results[0].shape());
      are_slices &= is_slice;
      if (is_slice) sliced_bytes += bytes_of(user->results[0]);
      ++total;
    }
    int64_t total = 0;
    bool are_slices = true;
    int64_t sliced_bytes = 0;
  };

  bool pays(const Node& node) const {
    const Tensor result = node.results[0];
    if (!is_static(result.shape()) || !is_static(sizes_in(node.op)) || result.numel() == 0) return false;
    int64_t given = 0;
    int64_t freed = 0;
    for (const Tensor& operand : node.operands) {
      const Uses& uses = uses_.at(operand.value());
      given += bytes_of(operand);
      if (uses.total == 1 || (uses.are_slices && uses.sliced_bytes <= bytes_of(operand))) freed += bytes_of(operand);
    }
    const bool streams = is_view(node.op) || node.op.as<Cast>() != nullptr || node.op.as<Elementwise>() != nullptr ||
                         node.op.as<Concat>() != nullptr;
    return bytes_of(result) <= freed + kNegligibleBytes && (streams || given <= kMostBytesAtOnce);
  }

  std::unordered_map<const Value*, Uses> uses_;
  std::unordered_map<const Value*, int> steps_;
};

}  // namespace

void fold_weights(Graph& graph) { rewrite(graph, WeightFolder(graph)); }

}  // namespace torchport::ir
