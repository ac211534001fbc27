// Dropout. When it is off it gives its very argument, and when a trace or an export recorded it as on, it stays on.
#include <cmath>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/layers.h"

namespace torchport {
namespace {

// The kind for SELU networks, which keeps the mean at 0 and the variance at 1.
Tensor alpha_dropped(Tensor x, Tensor is_kept, double p) {
  constexpr double kSaturation = -1.7580993408473766;
  if (p == 1) return x * 0;
  return (where(is_kept, x, kSaturation) - kSaturation * p) / std::sqrt((kSaturation * kSaturation * p + 1) * (1 - p));
}

void lower_kind(Registry& lower, const char* name, bool by_channel, Tensor (*drop)(Tensor, Tensor, double)) {
  lower(fmt::format("aten::{}(Tensor input, float p, bool train) -> Tensor", name),
        [=](View* input, double p, bool train) {
          if (!train || p == 0) return input;
          Shape shape = input->type.shape;
          for (size_t axis = 2; by_channel && axis < shape.size(); ++axis) shape[axis] = 1;
          return make_view(drop(input->read(), dropout_mask(shape, p), p));
        });
}

}  // namespace

void lower_dropout(Registry& lower) {
  lower_kind(lower, "dropout", false, dropped);
  lower_kind(lower, "feature_dropout", true, dropped);
  lower_kind(lower, "alpha_dropout", false, alpha_dropped);
  lower_kind(lower, "feature_alpha_dropout", true, alpha_dropped);
  lower("aten::native_dropout(Tensor input, float p, bool? train) -> (Tensor, Tensor)",
        [](Tensor input, double p, optional<bool> train) {
          if (train == false) p = 0;
          const Tensor is_kept = dropout_mask(input.shape(), p);
          return std::pair(p == 0 ? input : dropped(input, is_kept, p), is_kept);
        });
}

}  // namespace torchport
