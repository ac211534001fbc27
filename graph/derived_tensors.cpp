#include "graph/derived_tensors.h"

#include <algorithm>
#include <cstring>

#include "graph/error.h"

namespace torchport {
namespace {

// The storage with `change` applied to each of its elements, which are `width` bytes long.
template <class Change>
std::shared_ptr<const Storage> changed(std::shared_ptr<const Storage> storage, size_t width, Change change) {
  const size_t size = storage->size();
  return computed_storage(size, [storage = std::move(storage), width, change](const Sink& sink) {
    std::vector<uint8_t> copy;
    storage->stream([&](Bytes piece) {
      copy.assign(piece.begin(), piece.end());
      for (size_t at = 0; at + width <= copy.size(); at += width) change(std::span(copy).subspan(at, width));
      sink(copy);
    });
  });
}

// Flips the sign bit of the number that ends each run of `width` bytes.
TensorData with_signs_flipped(TensorData tensor, size_t width) {
  tensor.storage = changed(tensor.storage, width, [](std::span<uint8_t> run) { run.back() ^= 0x80; });
  return tensor;
}

}  // namespace

std::shared_ptr<const Storage> byte_swapped(std::shared_ptr<const Storage> storage, DType dtype) {
  const int64_t width = element_size(component_of(dtype));
  return width == 1 ? storage : changed(std::move(storage), width, std::ranges::reverse);
}

std::shared_ptr<const Storage> unpacked_nibbles(std::shared_ptr<const Storage> storage) {
  const size_t size = 2 * storage->size();
  return computed_storage(size, [storage = std::move(storage)](const Sink& sink) {
    storage->stream([&](Bytes piece) {
      std::vector<uint8_t> halves(2 * piece.size());
      for (size_t i = 0; i < halves.size(); ++i) halves[i] = piece[i / 2] >> (i % 2 * 4) & 0xf;
      sink(halves);
    });
  });
}

TensorData conjugated(const TensorData& tensor) {
  return is_complex(tensor.dtype) ? with_signs_flipped(tensor, element_size(tensor.dtype)) : tensor;
}

TensorData negated(const TensorData& tensor) {
  const DType part = component_of(tensor.dtype);
  require(is_floating(part), "a lazily negated {} tensor is not supported", tensor.dtype);
  return with_signs_flipped(tensor, element_size(part));
}

TensorData raised_by_128(const TensorData& tensor) {
  TensorData raised = with_signs_flipped(tensor, 1);
  raised.dtype = kUInt8;
  return raised;
}

TensorData quantized(TensorData integers, Quantization quantization) {
  require(is_quantized(integers.dtype), "a {} tensor cannot have a scale", integers.dtype);
  Ints wanted;
  if (const std::optional<int64_t> axis = quantization.axis) {
    require(integers.type().has_axis(*axis), "a {} tensor has no axis {} to be quantized along", integers.type(),
            *axis);
    wanted = {integers.shape[*axis]};
  }
  for (const TensorData* part : {&quantization.scales, &quantization.zero_points})
    require(part->shape == wanted && kind_of(part->dtype) <= DTypeKind::kFloating,
            "a {} tensor cannot have {} as its scales or zero points", integers.type(), part->type());
  integers.quantization = std::make_shared<Quantization>(std::move(quantization));
  return integers;
}

TensorData dequantized(const TensorData& tensor) {
  require(tensor.quantization != nullptr, "a {} tensor has no scale", tensor.dtype);
  const auto produce = [tensor](const Sink& sink) {
    const Quantization& how = *tensor.quantization;
    // PyTorch rounds a lone scale to float32, but not those of channels.
    const std::vector<double> scales = how.axis ? how.scales.floats() : how.scales.cast(kFloat32).floats();
    const std::vector<double> zero_points = how.zero_points.floats();
    const int64_t run = how.axis ? contiguous_strides(tensor.shape)[*how.axis] : 1;
    size_t index = 0;
    std::vector<float> values;
    tensor.components().cast(kFloat32).stream([&](Bytes piece) {
      values.resize(piece.size() / sizeof(float));
      std::memcpy(values.data(), piece.data(), piece.size());
      for (float& value : values) {
        const size_t channel = index++ / run % scales.size();
        value = static_cast<float>((value - zero_points[channel]) * scales[channel]);
      }
      sink({reinterpret_cast<const uint8_t*>(values.data()), piece.size()});
    });
  };
  return TensorData::contiguous(kFloat32, tensor.shape, computed_storage(tensor.numel() * sizeof(float), produce));
}

TensorData quantized(TensorData integers, double scale, int64_t zero_point) {
  return quantized(std::move(integers),
                   {TensorData::of(kFloat64, {}, std::vector{scale}), TensorData::of(kInt64, {}, Ints{zero_point})});
}

}  // namespace torchport
