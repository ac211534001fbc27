// Operators that look rows up by number, and those that spread rows over runs of positions.
#include "lowering/aten/tensor/embedding.h"

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

// For each of `total` positions, how many of the `marks` are at or before it.
Tensor marks_passed(Tensor marks, const Size& total) {
  return cumsum(slice(put(zeros({total + 1}, kInt64), 0, marks, 1, Combine::kAdd), 0, 0, total), 0);
}

// Each position of `repeats`, as often as it says.
Tensor repeated_positions(Tensor repeats, const optional<Size>& total) {
  const Tensor counts = cast(repeats, kInt64);
  const Size length = total ? *total : as_size(reduce_sum(counts, {0}), kCountRange);
  return marks_passed(cumsum(counts, 0), length);
}

Tensor repeat_interleave(Tensor self, Tensor repeats, optional<int64_t> dim, const optional<Size>& total) {
  if (!dim || self.rank() == 0) self = flatten(self);
  const int64_t axis = self.axis(dim.value_or(0));
  if (repeats.numel() != 1)
    return take(self, axis, repeated_positions(broadcast_to(repeats, {self.size(axis)}), total));
  const Tensor once = unsqueeze(self, axis + 1);
  return flatten(broadcast_to(once, with_size(once.shape(), axis + 1, as_size(repeats, kCountRange))), axis, axis + 1);
}

enum class BagMode : uint8_t { kSum, kMean, kMax };

Tensor bag_up(Tensor rows, Tensor bag_of_row, const Size& bags, BagMode mode) {
  const auto total = [&](const Shape& shape, Tensor start, Tensor parts, Combine combine) {
    return put(full(shape, start, rows.dtype()), 0, bag_of_row, parts, combine);
  };
  const Shape shape{bags, rows.size(1)};
  if (mode == BagMode::kSum) return total(shape, 0, rows, Combine::kAdd);
  const Tensor counts = total({bags, 1}, 0, 1, Combine::kAdd);
  if (mode == BagMode::kMean) return total(shape, 0, rows, Combine::kAdd) / maximum(counts, 1);
  return masked_fill(total(shape, -kInfinity, rows, Combine::kMax), counts == 0, 0);
}

Value embedding_bag(Tensor weight, Tensor indices, Tensor offsets, bool /*scale_grad_by_freq*/, int64_t mode,
                    bool /*sparse*/, optional<Tensor> sample_weights, bool include_last_offset,
                    optional<int64_t> padding_index) {
  require(0 <= mode && mode <= 2, "the mode {} of a bag is unknown", mode);
  indices = flatten(indices);
  Tensor rows = widened(take(weight, 0, indices));
  if (sample_weights) rows = rows * along_axis(*sample_weights, 0, 2);
  // Rows that belong nowhere go to one more bag, which is dropped.
  const Size bags = offsets.size(0) - (include_last_offset ? 1 : 0);
  Tensor bag_of_row = marks_passed(offsets, indices.size(0)) - 1;
  if (padding_index) bag_of_row = masked_fill(bag_of_row, indices == Size(*padding_index) % weight.size(0), bags);
  const Tensor result = slice(bag_up(rows, bag_of_row, bags + 1, static_cast<BagMode>(mode)), 0, 0, bags);
  const Value for_training = make_lost({Diagnostic{"only the first result of `embedding_bag` converts"}});
  return make_tuple({make_view(cast(result, weight.dtype())), for_training, for_training, for_training});
}

// Shortens the rows that are looked up, where they are too long.
Tensor embedding_renorm(Tensor self, Tensor indices, double max_norm, double p) {
  const Tensor rows = take(self, 0, indices);
  const Tensor norm = vector_norm(rows, p, {rows.rank() - 1}, kKeepDims);
  return put(self, 0, indices, where(norm > max_norm, rows * (max_norm / (norm + 1e-7)), rows));
}

}  // namespace

Tensor sum_bags(Tensor rows, Tensor offsets, bool include_last_offset) {
  const Tensor sums = bag_up(rows, marks_passed(offsets, rows.size(0)) - 1, offsets.size(0), BagMode::kSum);
  return slice(sums, 0, 0, offsets.size(0) - (include_last_offset ? 1 : 0));
}

void lower_embedding(Registry& lower) {
  lower(
      "aten::embedding(Tensor weight, Tensor indices, int padding_idx=-1, bool scale_grad_by_freq=False, bool "
      "sparse=False) -> Tensor",
      [](Tensor weight, Tensor indices, const Size& /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
        return take(weight, 0, indices);
      });
  lower("aten::embedding_renorm(Tensor self, Tensor indices, float max_norm, float norm_type) -> Tensor",
        embedding_renorm);
  constexpr std::string_view kBag =
      "Tensor weight, Tensor indices, Tensor offsets, bool scale_grad_by_freq=False, int mode=0, bool sparse=False, "
      "Tensor? per_sample_weights=None, bool include_last_offset=False";
  lower(fmt::format("aten::embedding_bag({}, int? padding_idx=None) -> (Tensor, Tensor, Tensor, Tensor)", kBag),
        embedding_bag);
  // Here -1 is no index at all.
  lower(fmt::format("aten::_embedding_bag|_embedding_bag_forward_only({}, int padding_idx=-1) -> (Tensor, Tensor, "
                    "Tensor, Tensor)",
                    kBag),
        [](Tensor weight, Tensor indices, Tensor offsets, bool by_frequency, int64_t mode, bool sparse,
           optional<Tensor> sample_weights, bool include_last, int64_t padding) {
          return embedding_bag(weight, indices, offsets, by_frequency, mode, sparse, sample_weights, include_last,
                               padding < 0 ? std::nullopt : optional(padding));
        });

  lower("aten::one_hot(Tensor self, int num_classes=-1) -> Tensor", [](Tensor self, const Size& classes) {
    const Tensor all = iota(classes == -1 ? as_size(reduce_max(self, axes_of(self)), kCountRange) + 1 : classes);
    return cast(unsqueeze(self, -1) == all, kInt64);
  });
  lower("aten::repeat_interleave.Tensor(Tensor repeats, *, int? output_size=None) -> Tensor",
        [](Tensor repeats, const optional<Size>& total) {
          return cast(repeated_positions(repeats, total), repeats.dtype());
        });
  lower("aten::repeat_interleave(Tensor self, Scalar repeats, int? dim=None, *, int? output_size=None) -> Tensor",
        repeat_interleave);
}

}  // namespace torchport
