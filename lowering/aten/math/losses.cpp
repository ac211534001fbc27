// Loss functions. Each works out a loss for every element or sample, and then reduces them as it is asked.
#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/control.h"
#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/layers.h"
#include "lowering/ir/build/scans.h"
#include "lowering/ir/build/statistics.h"

namespace torchport {
namespace {

// PyTorch's numbers for them.
enum Reduction : int64_t { kNone, kMean, kSum };

Tensor sum(Tensor x) { return reduce_sum(x, axes_of(x)); }

Tensor reduced(Tensor losses, int64_t reduction) {
  require(kNone <= reduction && reduction <= kSum, "{} is not a reduction", reduction);
  if (reduction == kNone) return losses;
  return cast((reduction == kMean ? reduce_mean : reduce_sum)(widened(losses), axes_of(losses), false), losses.dtype());
}

// Stands for a result that only the backward pass reads.
Value for_gradients() {
  static const Lost kLost{Diagnostic{"what a loss keeps for its gradient does not convert"}};
  return &kLost;
}

Tensor huber(Tensor error, Tensor delta) {
  return where(abs(error) < delta, square(error) / 2, delta * (abs(error) - delta / 2));
}

Tensor poisson(Tensor x, Tensor target, bool is_log, bool adds_factorial, Tensor eps, int64_t reduction) {
  const Tensor loss = is_log ? exp(x) - target * x : x - target * log(x + eps);
  const Tensor stirling = target * log(target) - target + log(2 * std::numbers::pi * target) / 2;
  return reduced(adds_factorial ? loss + where(target <= 1, 0, stirling) : loss, reduction);
}

void lower_elementwise_losses(Registry& lower) {
  for (const auto& row : std::initializer_list<std::pair<const char*, Tensor (*)(Tensor, Tensor)>>{
           {"l1", [](Tensor x, Tensor target) { return abs(x - target); }},
           {"mse", [](Tensor x, Tensor target) { return square(x - target); }},
           {"soft_margin", [](Tensor x, Tensor target) { return softplus(-x * target); }},
       }) {
    lower(fmt::format("aten::{}_loss(Tensor self, Tensor target, int reduction=1) -> Tensor", row.first),
          [row](Tensor x, Tensor target, int64_t reduction) { return reduced(row.second(x, target), reduction); });
  }
  lower("aten::huber_loss(Tensor self, Tensor target, int reduction=1, float delta=1) -> Tensor",
        [](Tensor x, Tensor target, int64_t reduction, Tensor delta) {
          return reduced(huber(x - target, delta), reduction);
        });
  lower("aten::smooth_l1_loss(Tensor self, Tensor target, int reduction=1, float beta=1) -> Tensor",
        [](Tensor x, Tensor target, int64_t reduction, double beta) {
          return reduced(beta == 0 ? abs(x - target) : huber(x - target, beta) / beta, reduction);
        });
  lower("aten::kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor",
        [](Tensor x, Tensor p, int64_t reduction, bool is_log) {
          return reduced(is_log ? exp(p) * (p - x) : times_log(p, log(p)) - p * x, reduction);
        });
  lower(
      "aten::poisson_nll_loss(Tensor input, Tensor target, bool log_input, bool full, float eps, int reduction) -> "
      "Tensor",
      poisson);
  lower("aten::binary_cross_entropy(Tensor self, Tensor target, Tensor? weight=None, int reduction=1) -> Tensor",
        [](Tensor x, Tensor p, optional<Tensor> weight, int64_t reduction) {
          const Tensor loss = (p - 1) * maximum(log1p(-x), -100) - p * maximum(log(x), -100);
          return reduced(loss * weight.value_or(1), reduction);
        });
  lower(
      "aten::binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, "
      "Tensor? pos_weight=None, int reduction=1) -> Tensor",
      [](Tensor x, Tensor p, optional<Tensor> weight, optional<Tensor> pos_weight, int64_t reduction) {
        const Tensor loss = (1 - p) * x - log_sigmoid(x) * (pos_weight ? (*pos_weight - 1) * p + 1 : 1);
        return reduced(loss * weight.value_or(1), reduction);
      });
}

Tensor cosine_embedding(Tensor a, Tensor b, Tensor target, Tensor margin, int64_t reduction) {
  const auto dot = [](Tensor x, Tensor y) { return reduce_sum(x * y, {-1}); };
  const Tensor cosine = dot(a, b) / sqrt((dot(a, a) + 1e-12) * (dot(b, b) + 1e-12));
  return reduced(where(target == 1, 1 - cosine, where(target == -1, relu(cosine - margin), 0)), reduction);
}

Tensor triplet_margin(Tensor anchor, Tensor positive, Tensor negative, Tensor margin, double p, Tensor eps, bool swap,
                      int64_t reduction) {
  const auto distance = [&](Tensor a, Tensor b) { return vector_norm(a - b + eps, p, {-1}); };
  const Tensor far =
      swap ? minimum(distance(anchor, negative), distance(positive, negative)) : distance(anchor, negative);
  return reduced(relu(margin + distance(anchor, positive) - far), reduction);
}

Tensor as_batch(Tensor x) { return x.rank() < 2 ? reshape(x, {1, x.numel()}) : x; }

Tensor multi_margin(Tensor scores, Tensor target, Tensor p, Tensor margin, optional<Tensor> weight, int64_t reduction) {
  const Tensor x = as_batch(scores);
  const Tensor right = reshape(target, {x.size(0), 1});
  Tensor shortfalls = pow(relu(margin - gather_elements(x, 1, right) + x), p);
  if (weight) shortfalls = shortfalls * take(flatten(*weight), 0, right);
  const Tensor losses = reduce_mean(where(positions_along(x, 1) == right, 0, shortfalls), {1});
  return reduced(reshape(losses, target.shape()), reduction);
}

// Each row of `target` lists the right classes, up to its first negative number.
std::pair<Tensor, Tensor> multilabel_margin(Tensor scores, Tensor target, int64_t reduction) {
  const Tensor x = as_batch(scores);
  const Tensor is_listed = cumsum(cast(as_batch(target) < 0, kInt64), 1) == 0;
  const Tensor listed = where(is_listed, as_batch(target), 0);
  const Tensor is_right = scatter_elements(full_like(listed, 0), 1, listed, is_listed, Combine::kAdd) > 0;
  const Tensor shortfalls = relu(1 - unsqueeze(gather_elements(x, 1, listed), 2) + unsqueeze(x, 1));
  const Tensor losses = reduce_sum(where(unsqueeze(is_listed, 2) & unsqueeze(!is_right, 1), shortfalls, 0), {1, 2});
  return {reduced(reshape(losses / x.size(1), part_of(scores.shape(), 0, -1)), reduction),
          reshape(cast(is_right, x.dtype()), target.shape())};
}

void lower_margin_losses(Registry& lower) {
  lower("aten::hinge_embedding_loss(Tensor self, Tensor target, float margin=1, int reduction=1) -> Tensor",
        [](Tensor x, Tensor target, Tensor margin, int64_t reduction) {
          return reduced(where(target == 1, 0, relu(margin - x)) + where(target == -1, 0, x), reduction);
        });
  constexpr auto kPairs = "Tensor input1, Tensor input2, Tensor target, float margin=0.0, int reduction=1";
  lower(fmt::format("aten::cosine_embedding_loss({}) -> Tensor", kPairs), cosine_embedding);
  lower(fmt::format("aten::margin_ranking_loss({}) -> Tensor", kPairs),
        [](Tensor a, Tensor b, Tensor target, Tensor margin, int64_t reduction) {
          return reduced(relu(as_floating(target * (b - a)) + margin), reduction);
        });
  lower(
      "aten::triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1, float p=2, "
      "float eps=1e-06, bool swap=False, int reduction=1) -> Tensor",
      triplet_margin);
  lower(
      "aten::multi_margin_loss(Tensor self, Tensor target, Scalar p=1, Scalar margin=1, Tensor? weight=None, "
      "int reduction=1) -> Tensor",
      multi_margin);
  lower("aten::multilabel_margin_loss_forward(Tensor self, Tensor target, int reduction) -> (Tensor, Tensor)",
        multilabel_margin);
  lower("aten::multilabel_margin_loss(Tensor self, Tensor target, int reduction=1) -> Tensor",
        [](Tensor x, Tensor target, int64_t reduction) { return multilabel_margin(x, target, reduction).first; });
}

int64_t class_axis(Tensor x) { return x.rank() == 1 ? 0 : 1; }

// Against a target that gives each class a probability, where `x` is the logarithm of one.
Tensor surprise(Tensor x, Tensor probabilities, optional<Tensor> weight) {
  const Tensor weights = weight ? along_axis(*weight, class_axis(x), x.rank()) : 1;
  return -reduce_sum(x * probabilities * weights, {class_axis(x)});
}

// Against a target that names a class. Also gives the total weight, which is what a mean divides by.
std::pair<Tensor, Tensor> negative_log_likelihood(Tensor x, Tensor target, optional<Tensor> weight, int64_t reduction,
                                                  const Size& ignored, double smoothing = 0) {
  const int64_t axis = class_axis(x);
  if (x.rank() == 1) target = reshape(target, {});
  const Tensor counts = cast(target, kInt64) != ignored;
  const Tensor classes = where(counts, target, 0);
  const Tensor weights = weight ? where(counts, take(*weight, 0, classes), 0) : cast(counts, x.dtype());
  Tensor losses = -squeeze(gather_elements(x, axis, unsqueeze(classes, axis)), axis) * weights;
  if (smoothing > 0) losses = (1 - smoothing) * losses + smoothing * surprise(x, 1, weight) / x.size(axis);
  losses = where(counts, losses, 0);
  const Tensor total = reduction == kNone && x.rank() > 1 ? cast(0, x.dtype()) : sum(weights);
  return {reduction == kMean ? sum(losses) / total : reduced(losses, reduction), total};
}

Tensor cross_entropy(Tensor logits, Tensor target, optional<Tensor> weight, int64_t reduction, const Size& ignored,
                     double smoothing) {
  const Tensor x = log_softmax(logits, class_axis(logits));
  if (is_integer(target.dtype()))
    return negative_log_likelihood(x, target, weight, reduction, ignored, smoothing).first;
  return reduced(surprise(x, target * (1 - smoothing) + Tensor(smoothing) / x.size(class_axis(x)), weight), reduction);
}

// The labels of each sample as a row with blanks around and between them, from padded or concatenated `targets`.
Tensor spaced_labels(Tensor targets, Tensor lengths, int64_t blank) {
  const Size longest = targets.rank() == 2 ? targets.size(1) : as_size(reduce_max(lengths, {0}), kCountRange);
  const Tensor starts = targets.rank() == 2 ? iota(targets.size(0)) * longest : cumsum(lengths, 0) - lengths;
  const Tensor states = iota(2 * longest + 1);
  const Tensor is_label = (states % 2 == 1) & (states < 2 * unsqueeze(lengths, 1));
  const Tensor places = where(is_label, unsqueeze(starts, 1) + trunc_div(states, 2), -1);
  return take(pad_axis(flatten(cast(targets, kInt64)), 0, 0, 1, blank), 0, places);
}

// Connectionist temporal classification. `paths` is the log probability of all ways to have reached each of the spaced
// labels: at each time a way stays, moves on, or skips a blank between two labels that differ.
Tensor ctc(Tensor log_probs, Tensor targets, Tensor times, Tensor lengths, int64_t blank, int64_t reduction,
           bool zero_infinity) {
  const Tensor x = log_probs.rank() == 2 ? unsqueeze(log_probs, 1) : log_probs;
  lengths = flatten(cast(lengths, kInt64));
  const Tensor labels = spaced_labels(targets, lengths, blank);
  const auto moved = [](Tensor row, int64_t by, Tensor filler) { return pad_axis(row, 1, by, -by, filler); };
  const Tensor start = full(labels.shape(), where(positions_along(labels, 1) == 0, 0, -kInfinity), x.dtype());
  const Tensor paths = repeat(x.size(0), {start}, [&](const Size& time, const Tensors& now) -> Tensors {
    const Tensor skipping = where(labels == moved(labels, 2, blank), -kInfinity, moved(now[0], 2, -kInfinity));
    const Tensor arriving = log_add_exp(log_add_exp(now[0], moved(now[0], 1, -kInfinity)), skipping);
    const Tensor next = arriving + gather_elements(select(x, 0, time), 1, labels);
    return {where(unsqueeze(flatten(times), 1) > time, next, now[0])};
  })[0];

  const Tensor ends = log_add_exp(paths, moved(paths, 1, -kInfinity));
  Tensor losses = -squeeze(gather_elements(ends, 1, unsqueeze(2 * lengths, 1)), 1);
  if (zero_infinity) losses = where(losses == kInfinity, 0, losses);
  if (reduction == kMean) losses = losses / maximum(lengths, 1);
  return reduced(log_probs.rank() == 2 ? squeeze(losses, 0) : losses, reduction);
}

void lower_class_losses(Registry& lower) {
  constexpr auto kClasses = "Tensor self, Tensor target, Tensor? weight=None, int reduction=1, int ignore_index=-100";
  const auto with_total = [](Tensor x, Tensor target, optional<Tensor> weight, int64_t reduction, const Size& ignored) {
    return negative_log_likelihood(x, target, weight, reduction, ignored);
  };
  lower(fmt::format("aten::nll_loss_forward|nll_loss2d_forward({}) -> (Tensor, Tensor)", kClasses), with_total);
  lower(fmt::format("aten::nll_loss|nll_loss2d|nll_loss_nd({}) -> Tensor", kClasses),
        [](Tensor x, Tensor target, optional<Tensor> weight, int64_t reduction, const Size& ignored) {
          return negative_log_likelihood(x, target, weight, reduction, ignored).first;
        });
  lower(fmt::format("aten::cross_entropy_loss({}, float label_smoothing=0) -> Tensor", kClasses), cross_entropy);

  for (const char* type : {"Tensor", "int[]"}) {
    const auto vector = [](const Value& x) {
      return x.is<View*>() ? from_value<Tensor>(x) : tensor_of_sizes(from_value<Shape>(x));
    };
    const std::string operands =
        fmt::format("Tensor log_probs, Tensor targets, {0} input_lengths, {0} target_lengths, int blank=0", type);
    lower(fmt::format("aten::ctc_loss({}, int reduction=1, bool zero_infinity=False) -> Tensor", operands),
          [vector](Tensor x, Tensor targets, const Value& times, const Value& lengths, int64_t blank, int64_t reduction,
                   bool zero_infinity) {
            return ctc(x, targets, vector(times), vector(lengths), blank, reduction, zero_infinity);
          });
    // Here `zero_infinity` changes only the gradient.
    lower(fmt::format("aten::_ctc_loss({}, bool zero_infinity=False) -> (Tensor, Tensor)", operands),
          [vector](Tensor x, Tensor targets, const Value& times, const Value& lengths, int64_t blank, bool /*zero*/) {
            return std::pair(ctc(x, targets, vector(times), vector(lengths), blank, kNone, false), for_gradients());
          });
  }
}

// `linear_cross_entropy`, which PyTorch works through in chunks to save memory. It can also prepare three gradients.
void lower_chunked_losses(Registry& lower) {
  constexpr auto kOperands = "Tensor input, Tensor linear_weight, Tensor target, Tensor? linear_bias, Tensor? weight";
  constexpr auto kChunking = "int batch_chunk_size, str acc_policy, ScalarType acc_dtype";
  lower(fmt::format("torch_nn::_linear_cross_entropy_batch_chunked_no_reduction({}, int ignore_index, {}) -> Tensor",
                    kOperands, kChunking),
        [](Tensor x, Tensor matrix, Tensor target, optional<Tensor> bias, optional<Tensor> weight, const Size& ignored,
           const Value& /*size*/, const Value& /*policy*/, const Value& /*dtype*/) {
          return cross_entropy(linear(x, matrix, bias), target, weight, kNone, ignored, 0);
        });
  lower(fmt::format("torch_nn::_linear_cross_entropy_batch_chunked({}, str reduction, int ignore_index, float "
                    "label_smoothing, {}, "
                    "bool allow_retain_graph, bool compute_input_grad, bool compute_linear_weight_grad, "
                    "bool compute_linear_bias_grad) -> (Tensor, Tensor, Tensor, Tensor)",
                    kOperands, kChunking),
        [](Tensor x, Tensor matrix, Tensor target, optional<Tensor> bias, optional<Tensor> weight,
           std::string_view reduction, const Size& ignored, double smoothing, const Value& /*size*/,
           const Value& /*policy*/, const Value& /*dtype*/, bool /*retains*/, bool /*of_input*/, bool /*of_matrix*/,
           bool /*of_bias*/) {
          const Tensor loss = cross_entropy(linear(x, matrix, bias), target, weight, reduction == "sum" ? kSum : kMean,
                                            ignored, smoothing);
          return std::tuple(loss, for_gradients(), for_gradients(), for_gradients());
        });
}

}  // namespace

void lower_losses(Registry& lower) {
  lower_elementwise_losses(lower);
  lower_margin_losses(lower);
  lower_class_losses(lower);
  lower_chunked_losses(lower);
}

}  // namespace torchport
