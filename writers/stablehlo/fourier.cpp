// The StableHLO form of the Fourier transform, which is the one place where a module has complex tensors.
#include "lowering/ir/ops/fourier.h"

#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/builder.h"
#include "writers/stablehlo/forms.h"

namespace torchport::stablehlo {
namespace {

// Verbatim, since the builder would take a complex operand apart.
Tensor on_complex(std::string name, Tensor x, DType dtype, ir::Attributes attributes = {}) {
  const ir::Native op{std::move(name), {{dtype, x.shape()}}, std::move(attributes)};
  return ir::Builder::current().add_verbatim(op, {x}).results[0];
}

Tensors fft(const ir::Dft& op, const Site& at) {
  if (!op.length.is_constant()) return {};
  const DType dtype = at.in[0].dtype();
  Tensors parts;
  for (const Tensor& x : at.in)
    parts.push_back(pad_axis(move_axis(x, op.axis, -1), -1, 0, op.length - x.size(op.axis)));
  if (parts.size() == 1) parts.push_back(full_like(parts[0], 0));
  const Tensor signal = native("stablehlo.complex", parts, {complex_of(dtype), parts[0].shape()});
  const Tensor spectrum =
      on_complex("stablehlo.fft", signal, signal.dtype(),
                 {{"fft_type", "#stablehlo<fft_type FFT>"}, {"fft_length", Ints{op.length.constant()}}});
  const auto part = [&](const char* name) {
    return move_axis(slice(on_complex(name, spectrum, dtype), -1, 0, op.count), -1, op.axis);
  };
  return {part("stablehlo.real"), part("stablehlo.imag")};
}

}  // namespace

void add_fourier_forms(Target& target) { target.add<ir::Dft>({kWideFloats}, fft); }

}  // namespace torchport::stablehlo
