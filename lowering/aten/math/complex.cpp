// Making complex tensors and taking them apart. Their arithmetic is the builder's.
#include "lowering/ir/build/complex.h"

#include <numbers>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

// In PyTorch these share their operand's memory. Here they cannot, so a write to either is refused.
constexpr std::pair<const char*, Tensor (*)(Tensor)> kViews[] = {
    {"real|prims::real", real}, {"imag|prims::imag", imag},
    {"conj|_conj", conj},       {"_neg_view", [](Tensor x) { return -x; }},
    {"view_as_real", as_pairs}, {"view_as_complex", from_pairs},
};

Tensor angle(Tensor x) {
  if (is_complex(x.dtype())) return atan2(imag(x), real(x));
  return where(is_nan(x), x, cast(x < 0, as_floating(x).dtype()) * std::numbers::pi);
}

}  // namespace

void lower_complex(Registry& lower) {
  for (const auto& row : kViews) {
    lower(fmt::format("aten::{}(Tensor self) -> Tensor", row.first), [&row](View* self) {
      const Tensor result = row.second(self->read());
      return result.value() == self->read().value() ? self : make_possible_alias(*self, result, Layout::unknown());
    });
  }
  lower("aten::resolve_conj|resolve_neg(Tensor self) -> Tensor", [](View* self) { return self; });
  lower("aten::conj_physical|_conj_physical|prims::conj_physical(Tensor self) -> Tensor", conj);
  lower("prims::conj(Tensor a) -> Tensor", conj);
  lower("aten::complex(Tensor real, Tensor imag) -> Tensor", make_complex);
  lower("aten::polar(Tensor abs, Tensor angle) -> Tensor", polar);
  lower("aten::angle(Tensor self) -> Tensor", angle);
  lower("aten::isreal(Tensor self) -> Tensor", [](Tensor x) { return imag(x) == 0; });
}

}  // namespace torchport
