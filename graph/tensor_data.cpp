#include "graph/tensor_data.h"

#include <algorithm>

#include "graph/elements.h"
#include "graph/error.h"
#include "graph/strided.h"
#include "graph/windows.h"

namespace torchport {
namespace {

constexpr int64_t kConvertedBytes = 1 << 20;  // Small enough to stay in the cache.
constexpr size_t kHighestRank = 64;           // PyTorch's own limit.

template <class T>
TensorData from_values(DType given, DType dtype, Ints shape, const std::vector<T>& values) {
  std::vector<uint8_t> bytes(values.size() * element_size(dtype));
  convert_elements({reinterpret_cast<const uint8_t*>(values.data()), values.size() * sizeof(T)}, given, bytes.data(),
                   dtype);
  return TensorData::contiguous(dtype, std::move(shape), storage_of(Buffer::owning(std::move(bytes))));
}

template <class T>
std::vector<T> to_values(const TensorData& data, DType wanted) {
  std::vector<T> values(data.numel());
  T* next = values.data();
  data.stream([&](Bytes piece) {
    convert_elements(piece, data.dtype, reinterpret_cast<uint8_t*>(next), wanted);
    next += piece.size() / element_size(data.dtype);
  });
  return values;
}

}  // namespace

Ints contiguous_strides(const Ints& shape) {
  Ints strides(shape.size(), 1);
  for (int64_t axis = std::ssize(shape) - 1; axis > 0; --axis)
    strides[axis - 1] = (Size(strides[axis]) * std::max<int64_t>(shape[axis], 1)).constant();
  return strides;
}

TensorData TensorData::strided(DType dtype, Ints shape, Ints strides, int64_t offset,
                               std::shared_ptr<const Storage> storage) {
  require(shape.size() <= kHighestRank, "a tensor has {} axes, and the limit is {}", shape.size(), kHighestRank);
  require(shape.size() == strides.size(), "a tensor has {} sizes but {} strides", shape.size(), strides.size());
  Size last = offset;  // Sizes refuse to overflow.
  Size bytes = element_size(dtype);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    require(shape[axis] >= 0 && strides[axis] >= 0 && offset >= 0, "a tensor has a negative size, stride or offset");
    last += Size(shape[axis] - 1) * strides[axis];
    bytes *= std::max<int64_t>(shape[axis], 1);
  }
  const int64_t needed = std::ranges::count(shape, 0) > 0 ? 0 : ((last + 1) * element_size(dtype)).constant();
  require(offset >= 0 && std::cmp_less_equal(needed, storage->size()),
          "a {}[{}] tensor needs {} bytes but its storage has {}", dtype, join(shape, ","), needed, storage->size());
  return {dtype, std::move(shape), std::move(strides), offset, std::move(storage)};
}

TensorData TensorData::contiguous(DType dtype, Ints shape, std::shared_ptr<const Storage> storage) {
  Ints strides = contiguous_strides(shape);
  return strided(dtype, std::move(shape), std::move(strides), 0, std::move(storage));
}

TensorData TensorData::of(DType dtype, Ints shape, const std::vector<double>& values) {
  return from_values(kFloat64, dtype, std::move(shape), values);
}

TensorData TensorData::of(DType dtype, Ints shape, const std::vector<int64_t>& values) {
  return from_values(kInt64, dtype, std::move(shape), values);
}

int64_t TensorData::numel() const {
  int64_t count = 1;
  for (const int64_t size : shape) count *= size;
  return count;
}

bool TensorData::is_contiguous() const {
  int64_t dense = 1;
  for (int64_t axis = rank() - 1; axis >= 0; dense *= shape[axis--])
    if (shape[axis] != 1 && strides[axis] != dense) return numel() == 0;
  return true;
}

void TensorData::stream(const Sink& sink) const {
  if (numel() == 0) return;
  if (is_contiguous() && byte_count() == storage->size()) return storage->stream(sink);
  const Buffer all = storage->load();
  if (is_contiguous()) stream_windows(all, all.bytes.subspan(offset * element_size(dtype), byte_count()), sink);
  else stream_strided(*this, all, sink);
}

Buffer TensorData::load() const {
  if (numel() == 0) return {};
  if (!is_contiguous()) return reshape(shape).load();
  const Buffer all = storage->load();
  return {all.bytes.subspan(offset * element_size(dtype), byte_count()), all.owner};
}

std::vector<double> TensorData::floats() const { return to_values<double>(*this, kFloat64); }
std::vector<int64_t> TensorData::integers() const { return to_values<int64_t>(*this, kInt64); }

TensorData TensorData::cast(DType to) const {
  if (to == dtype) return *this;
  const auto produce = [from = *this, to](const Sink& sink) {
    std::vector<uint8_t> converted;
    from.stream([&](Bytes piece) {
      for (size_t start = 0; start < piece.size(); start += kConvertedBytes) {
        const Bytes part = piece.subspan(start, std::min<size_t>(kConvertedBytes, piece.size() - start));
        converted.resize(part.size() / element_size(from.dtype) * element_size(to));
        convert_elements(part, from.dtype, converted.data(), to);
        sink(converted);
      }
    });
  };
  return contiguous(to, shape, computed_storage((Size(numel()) * element_size(to)).constant(), produce));
}

TensorData TensorData::reshape(Ints to) const {
  require(product(shape_of(to)) == numel(), "cannot reshape [{}] to [{}]", join(shape, ","), join(to, ","));
  TensorData result = *this;
  if (!is_contiguous()) {
    result.storage = computed_storage(byte_count(), [from = *this](const Sink& sink) { from.stream(sink); });
    result.offset = 0;
  }
  result.strides = contiguous_strides(to);
  result.shape = std::move(to);
  return result;
}

TensorData TensorData::permute(const Ints& order) const {
  TensorData result = *this;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    result.shape[axis] = shape.at(order.at(axis));
    result.strides[axis] = strides.at(order.at(axis));
  }
  return result;
}

TensorData TensorData::slice(int64_t axis, int64_t start, int64_t length, int64_t step) const {
  const auto is_inside = [&](const Size& index) { return certainly((index >= 0) & (index < shape.at(axis))); };
  require(length == 0 || (length > 0 && is_inside(start) && is_inside(start + Size(length - 1) * step)),
          "a slice reaches outside a size of {}", shape.at(axis));
  TensorData result = *this;
  result.shape[axis] = length;
  if (length > 0) result.offset += start * strides[axis];
  if (length > 1) result.strides[axis] *= step;
  return result;
}

TensorData TensorData::broadcast_to(const Ints& to) const {
  require(broadcast(shape_of(shape), shape_of(to)) == shape_of(to), "cannot broadcast [{}] to [{}]", join(shape, ","),
          join(to, ","));
  product(shape_of(to));  // Refuses a count that overflows.
  TensorData result = *this;
  result.shape = to;
  result.strides.assign(to.size(), 0);
  for (int64_t axis = 0; axis < rank(); ++axis)
    if (shape[axis] != 1) result.strides[to.size() - shape.size() + axis] = strides[axis];
  return result;
}

TensorData TensorData::components() const {
  TensorData result{component_of(dtype), shape, strides, offset, storage};
  if (!is_complex(dtype)) return result;
  for (int64_t& stride : result.strides) stride *= 2;
  result.offset *= 2;
  result.shape.push_back(2);
  result.strides.push_back(1);
  return result;
}

}  // namespace torchport
