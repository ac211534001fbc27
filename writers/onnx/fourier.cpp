// The ONNX form of the Fourier transform.
//
// ONNX Runtime's `DFT` is accurate in float32 only for a power of two: at 16,000 points it keeps two digits. For other
// lengths a short transform is left to its matrix product, which is also faster, and a long one is done in float64.
#include "lowering/ir/ops/fourier.h"

#include <bit>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "writers/onnx/forms.h"

namespace torchport::onnx {
namespace {

constexpr int64_t kLongestProduct = 1024;
constexpr int64_t kShortestTransform = 256;

Tensors dft_node(const ir::Dft& op, const Site& at) {
  const bool is_power_of_two = op.length.is_constant() && std::has_single_bit<uint64_t>(op.length.constant());
  if (op.length.is_constant() && op.length.constant() <= (is_power_of_two ? kShortestTransform : kLongestProduct))
    return {};

  // It takes a batch of signals, with the parts of each number on a last axis.
  const Tensor parts = move_axis(stack(at.in, -1), op.axis, -2);
  const Shape batch = part_of(parts.shape(), 0, -2);
  Tensor signals = reshape(parts, joined({product(batch)}, part_of(parts.shape(), -2)));
  signals = pad_axis(is_power_of_two ? signals : cast(signals, kFloat64), 1, 0, op.length - signals.size(1));
  const Tensor all = native("DFT", {signals}, {signals.dtype(), with_size(signals.shape(), 2, 2)});
  const Tensor kept = cast(slice(all, 1, 0, op.count), parts.dtype());
  const Tensor spectra = move_axis(reshape(kept, joined(batch, {op.count, 2})), -2, op.axis);
  return {select(spectra, -1, 0), select(spectra, -1, 1)};
}

}  // namespace

void add_fourier_forms(Target& target) { target.add<ir::Dft>({{kFloat32, kFloat64}, 17}, dft_node); }

}  // namespace torchport::onnx
