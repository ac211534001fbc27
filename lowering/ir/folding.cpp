#include "lowering/ir/folding.h"

#include <algorithm>
#include <numeric>

#include "lowering/ir/build/values.h"
#include "lowering/ir/graph.h"
#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"

namespace torchport::ir {
namespace {

constexpr int64_t kMostFolded = 4096;
constexpr int64_t kMostGrownTo = 256;  // A larger tensor is not stored if it can be made from less.

std::optional<Tensor> fold_constants(const Op& op, Operands in, const TensorType& out) {
  std::vector<TensorData> known;
  std::string_view name;
  int64_t given = 0;
  for (const Tensor& operand : in) {
    const auto* source = made_by<Constant>(operand);
    if (source == nullptr || source->data.numel() > kMostFolded) return std::nullopt;
    known.push_back(source->data);
    given += source->data.numel();
    if (name.empty()) name = source->label;
  }
  if (product(out.shape).constant() > std::max(given, kMostGrownTo)) return std::nullopt;
  const TensorData result = op.fold(known, out);
  // Loading it now keeps a long chain of folds from becoming a deep chain of recipes.
  return constant(TensorData::contiguous(result.dtype, result.shape, storage_of(result.load())), std::string(name));
}

// Runs the operation on the positions of the sizes, to see where each one goes.
std::optional<Tensor> move_sizes(const Op& op, Operands in, const TensorType& out) {
  Shape pool;
  std::vector<TensorData> known;
  for (const Tensor& operand : in) {
    const std::optional<Shape> sizes = known_sizes(operand);
    if (!sizes) return std::nullopt;
    Ints positions(sizes->size());
    if (known.empty() || op.as<Concat>() != nullptr) std::iota(positions.begin(), positions.end(), pool.size());
    else if (is_static(*sizes)) positions = constants(*sizes);
    else return std::nullopt;
    known.push_back(TensorData::of(kInt64, constants(operand.shape()), positions));
    pool.insert(pool.end(), sizes->begin(), sizes->end());
  }
  Shape moved;
  for (const int64_t position : op.fold(known, {kInt64, out.shape}).integers()) moved.push_back(pool[position]);
  return tensor_of_sizes(moved, constants(out.shape), out.dtype);
}

std::optional<Tensor> compute_sizes(Function function, Operands in, const TensorType& out) {
  std::vector<Shape> columns;
  for (const Tensor& operand : in) {
    if (!known_sizes(operand)) return std::nullopt;
    columns.push_back(*known_sizes(emit(Broadcast{out.shape}, {operand})));
  }
  Shape results;
  for (size_t i = 0; i < columns[0].size(); ++i) {
    const std::optional<Size> result =
        apply_to_sizes(function, columns[0][i], columns[1 % in.size()][i], columns.back()[i]);
    if (!result) return std::nullopt;
    results.push_back(*result);
  }
  return tensor_of_sizes(results, constants(out.shape), out.dtype);
}

}  // namespace

std::optional<Tensor> fold_if_small(const Op& op, Operands in, const TensorType& out) {
  if (!op.can_fold() || !is_static(out.shape)) return std::nullopt;
  if (std::ranges::none_of(in, made_by<Sizes>)) return fold_constants(op, in, out);
  if (product(out.shape).constant() > kMostSizesInTensor) return std::nullopt;
  if (const auto* elementwise = op.as<Elementwise>()) return compute_sizes(elementwise->function, in, out);
  return op.has(kMovesData) ? move_sizes(op, in, out) : std::nullopt;
}

}  // namespace torchport::ir
