#include "lowering/ir/passes/float16.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <unordered_set>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/passes/rewrite.h"
#include "lowering/ir/passes/target.h"

namespace torchport::ir {
namespace {

constexpr float kLargest = 0x1p14;    // Leaves room to add to it.
constexpr float kSmallest = 0x1p-14;  // Below this, float16 loses digits.
constexpr int64_t kFewestInTable = 4096;

bool is_among(const Node& node, std::initializer_list<std::string_view> names) {
  return std::ranges::count(names, name_of(node.op)) > 0;
}

bool is_layer(const Node& node) { return is_among(node, {"convolution", "linear", "matmul", "recurrent"}); }

bool may_follow(const Node& node) {
  if (is_among(node, {"mul"})) return node.operands[0].value() != node.operands[1].value();  // A square overflows.
  return node.op.has(kIsLinear) ||
         is_among(node, {"add",          "sub",        "neg",  "abs",     "max",    "min",  "clamp", "select",
                         "relu",         "leaky_relu", "elu",  "sigmoid", "tanh",   "silu", "gelu",  "gelu_tanh",
                         "hard_sigmoid", "hard_swish", "mish", "pool",    "resize", "split"});
}

// Angles, and numbers that are about to be rounded, need all of their digits. So does what they are made from, as far
// back as the nearest layer.
std::unordered_set<const Node*> find_delicate(const Graph& graph) {
  std::vector<const Node*> pending;
  for_each_node(graph.body, [&](const Node& node) {
    const auto* cast = node.op.as<Cast>();
    if (is_among(node, {"sin", "cos", "tan", "floor", "ceil", "round"}) || (cast != nullptr && is_integer(cast->to)))
      pending.push_back(&node);
  });
  std::unordered_set<const Node*> delicate;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (node == nullptr || !delicate.insert(node).second || is_layer(*node)) continue;
    for (const Tensor& operand : node->operands)
      if (operand.dtype() == kFloat32) pending.push_back(operand.value()->producer);
  }
  return delicate;
}

bool fits(const TensorData& data) {
  uint32_t most = 0;  // Magnitudes are in the order of their bits, and NaN is above all.
  data.stream([&](Bytes piece) {
    for (size_t at = 0; at < piece.size(); at += sizeof(float)) {
      uint32_t bits = 0;
      std::memcpy(&bits, piece.data() + at, sizeof(float));
      most = std::max(most, bits << 1 >> 1);
    }
  });
  return most == 0 || (kSmallest <= std::bit_cast<float>(most) && std::bit_cast<float>(most) <= kLargest);
}

class Narrower {
 public:
  explicit Narrower(const Graph& graph) : delicate_(find_delicate(graph)) {}

  std::optional<Tensors> operator()(const Node& node, Tensors operands) {
    if (!should_narrow(node)) return std::nullopt;
    for (Tensor& x : operands)
      if (x.dtype() == kFloat32) x = cast(x, kFloat16);
    Tensors results = emit_all(node.op, operands);
    for (size_t i = 0; i < results.size(); ++i) results[i] = cast(results[i], node.results[i].dtype());
    narrowed_.insert(&node);
    return results;
  }

 private:
  bool is_narrow(Tensor x) const { return narrowed_.contains(x.value()->producer); }

  bool should_narrow(const Node& node) const {
    Tensors floats = node.operands;
    std::erase_if(floats, [](Tensor x) { return x.dtype() != kFloat32; });
    if (floats.empty() || delicate_.contains(&node)) return false;
    const auto is_table = [](Tensor x) { return known_data(x) != nullptr && known_data(x)->numel() >= kFewestInTable; };
    // A tied weight reaches its layer through a transposition.
    const auto is_weight = [&](Tensor x) {
      return known_data(x) != nullptr || (is_narrow(x) && is_table(operand_of(x)));
    };
    const auto is_ready = [&](Tensor x) { return is_narrow(x) || known_data(x) != nullptr; };
    const auto gains = [&](Tensor x) { return is_narrow(x) || is_table(x); };
    const bool starts = is_layer(node) && std::ranges::any_of(floats, is_weight);
    const bool follows =
        may_follow(node) && std::ranges::all_of(floats, is_ready) && std::ranges::any_of(floats, gains);
    return (starts || follows) &&
           std::ranges::all_of(floats, [](Tensor x) { return known_data(x) == nullptr || fits(*known_data(x)); });
  }

  std::unordered_set<const Node*> delicate_;
  std::unordered_set<const Node*> narrowed_;
};

}  // namespace

void narrow_to_float16(Graph& graph) {
  rewrite(graph, Narrower(graph));
  remove_dead_code(graph);
  fold_weights(graph);
  remove_dead_code(graph);
}

}  // namespace torchport::ir
