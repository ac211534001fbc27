// Between floats and quantized tensors. Exported programs spell those as plain integers, with the scale beside them.
#include "lowering/aten/prelude.h"
#include "lowering/ir/build/quantized.h"

namespace torchport {
namespace {

Tensor integers_within(const Quantizer& quantizer, Tensor x, int64_t low, int64_t high) {
  const Tensor integers = quantizer.to_integers(x);
  const bool is_whole_range = low <= lowest_value(integers.dtype()) && high >= highest_value(integers.dtype());
  return is_whole_range ? integers : clamp(integers, low, high);
}

Tensor quantize_plain(Tensor x, Tensor scale, Tensor zero_point, int64_t axis, int64_t low, int64_t high, DType dtype) {
  return integers_within(Quantizer::of(scale, zero_point, dtype, axis), x, low, high);
}

Tensor dequantize_plain(Tensor integers, Tensor scale, optional<Tensor> zero_point, int64_t axis,
                        optional<DType> dtype) {
  const Tensor zero = zero_point ? *zero_point : constant(Ints(scale.numel().constant(), 0));
  Quantizer quantizer = Quantizer::of(scale, zero, integers.dtype(), axis);
  make_unsigned(integers, quantizer);
  return cast(quantizer.to_real(integers), dtype);
}

// Floats that are rounded as if they had been quantized. Any range of 256 or fewer is moved into uint8.
Tensor fake_quantize(Tensor x, Tensor scale, Tensor zero_point, int64_t axis, int64_t low, int64_t high) {
  require(!is_floating(zero_point.dtype()), "a zero point that is a float does not convert");
  const Quantizer quantizer =
      Quantizer::of(scale, cast(zero_point, kInt64) - low, high - low < 256 ? kUInt8 : kInt32, axis);
  return cast(quantizer.to_real(integers_within(quantizer, x, 0, high - low)), x.dtype());
}

void lower_quantized_tensors(Registry& lower) {
  lower("aten::quantize_per_tensor(Tensor self, Tensor scale, Tensor zero_point, ScalarType dtype) -> Tensor",
        [](Tensor self, Tensor scale, Tensor zero_point, DType dtype) {
          return Quantizer::of(scale, zero_point, dtype)(self);
        });
  lower(
      "aten::quantize_per_channel(Tensor self, Tensor scales, Tensor zero_points, int axis, ScalarType dtype) -> "
      "Tensor",
      [](Tensor self, Tensor scales, Tensor zero_points, int64_t axis, DType dtype) {
        require(!is_floating(zero_points.dtype()), "a zero point that is a float does not convert");
        return Quantizer::of(scales, zero_points, dtype, axis)(self);
      });
  lower(
      "aten::_make_per_tensor_quantized_tensor|_make_per_channel_quantized_tensor(Tensor self, Tensor scale, "
      "Tensor zero_point, int axis=0) -> Tensor",
      [](Tensor self, Tensor scale, Tensor zero_point, int64_t axis) {
        return Quantizer::of(scale, zero_point, self.dtype(), axis).wrap(self);
      });
  lower("aten::dequantize(Tensor self) -> Tensor", [](Tensor self) { return cast(dequantize(self), kFloat32); });
  lower("aten::dequantize.tensors(Tensor[] tensors) -> Tensor[]", [](Tensors tensors) {
    for (Tensor& x : tensors) x = dequantize(x);
    return tensors;
  });
  lower("aten::int_repr(Tensor self) -> Tensor", integers_of);
  lower("aten::q_scale(Tensor self) -> float",
        [](Tensor self) { return cast(Quantizer::of(self).scale, kFloat64).as_number(); });
  lower("aten::q_zero_point(Tensor self) -> int", [](Tensor self) { return as_size(Quantizer::of(self).zero_point); });
}

void lower_fake_quantization(Registry& lower) {
  constexpr std::string_view kInput = "Tensor self, Tensor scale, Tensor zero_point";
  lower(fmt::format("aten::fake_quantize_per_tensor_affine({}, int quant_min, int quant_max) -> Tensor", kInput),
        [](Tensor self, Tensor scale, Tensor zero_point, int64_t low, int64_t high) {
          return fake_quantize(self, scale, zero_point, 0, low, high);
        });
  lower(fmt::format("aten::fake_quantize_per_channel_affine({}, int axis, int quant_min, int quant_max) -> Tensor",
                    kInput),
        fake_quantize);
  // The rest of its arguments are the observer's.
  lower(
      "aten::fused_moving_avg_obs_fake_quant(Tensor self, Tensor observer_on, Tensor fake_quant_on, "
      "Tensor running_min, Tensor running_max, Tensor scale, Tensor zero_point, float averaging_const, "
      "int quant_min, int quant_max, int ch_axis, bool per_row_fake_quant=False, bool symmetric_quant=False) -> Tensor",
      [](Tensor self, Tensor observer_on, Tensor is_on, Tensor, Tensor, Tensor scale, Tensor zero_point, double,
         int64_t low, int64_t high, int64_t axis, bool, bool) {
        if (known_number(observer_on) != 0) {
          throw Error("an observer is still measuring this tensor's range")
              .help("call `model.apply(torch.ao.quantization.disable_observer)` before saving");
        }
        return where(reshape(is_on, {}) != 0, fake_quantize(self, scale, zero_point, axis, low, high), self);
      });
}

// Dequantizing is told the integers' range and dtype too, which make no difference.
void lower_decomposed(Registry& lower) {
  constexpr std::string_view kRange = "int quant_min, int quant_max, ScalarType dtype";
  lower(fmt::format(
            "quantized_decomposed::quantize_per_tensor(Tensor input, Tensor scale, Tensor zero_point, {}) -> Tensor",
            kRange),
        [](Tensor input, Tensor scale, Tensor zero_point, int64_t low, int64_t high, DType dtype) {
          return quantize_plain(input, scale, zero_point, 0, low, high, dtype);
        });
  lower(fmt::format("quantized_decomposed::dequantize_per_tensor(Tensor input, Tensor scale, Tensor zero_point, {}, "
                    "*, ScalarType? out_dtype=None) -> Tensor",
                    kRange),
        [](Tensor input, Tensor scale, Tensor zero_point, int64_t, int64_t, DType, optional<DType> dtype) {
          return dequantize_plain(input, scale, zero_point, 0, dtype);
        });
  constexpr std::string_view kChannels = "Tensor input, Tensor scales, Tensor? zero_points, int axis";
  lower(fmt::format("quantized_decomposed::quantize_per_channel({}, {}) -> Tensor", kChannels, kRange), quantize_plain);
  lower(fmt::format("quantized_decomposed::dequantize_per_channel({}, {}, *, ScalarType? out_dtype=None) -> Tensor",
                    kChannels, kRange),
        [](Tensor input, Tensor scales, optional<Tensor> zero_points, int64_t axis, int64_t, int64_t, DType,
           optional<DType> dtype) { return dequantize_plain(input, scales, zero_points, axis, dtype); });
  lower(fmt::format("quantized_decomposed::fake_quant_per_channel({}, int quant_min, int quant_max) -> Tensor",
                    kChannels),
        fake_quantize);
  lower(
      "quantized_decomposed::choose_qparams.tensor(Tensor input, int quant_min, int quant_max, float eps, "
      "ScalarType dtype) -> (Tensor, Tensor)",
      [](Tensor input, int64_t low, int64_t high, double eps, DType) {
        const Tensor least = minimum(reduce_min(input, axes_of(input)), 0);
        const Tensor scale = maximum((relu(reduce_max(input, axes_of(input))) - least) / (high - low), eps);
        const Tensor zero_point = clamp(low - round(least / scale), low, high);
        return std::pair(flatten(cast(scale, kFloat64)), flatten(cast(zero_point, kInt64)));
      });
}

}  // namespace

void lower_quantized_conversions(Registry& lower) {
  lower_quantized_tensors(lower);
  lower_fake_quantization(lower);
  lower_decomposed(lower);
}

}  // namespace torchport
