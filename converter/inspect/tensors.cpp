#include "converter/inspect/tensors.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

#include "graph/derived_tensors.h"

namespace torchport {
namespace {

constexpr int kBins = 16;
constexpr uint64_t kMostPasses = 4;  // Over the stored bytes: views can repeat a small storage without end.
constexpr size_t kMostFaults = 10;

// As real numbers: a quantized tensor gives what its integers stand for, and a complex one its parts.
void for_each_value(const TensorData& tensor, const auto& visit) {
  const TensorData real = is_quantized(tensor.dtype) ? dequantized(tensor) : tensor.components();
  real.cast(kFloat64).stream([&](Bytes piece) {
    for (const uint8_t *next = piece.data(), *end = next + piece.size(); next != end; next += sizeof(double)) {
      double value = 0;
      std::memcpy(&value, next, sizeof value);
      visit(value);
    }
  });
}

Inspection::Values values_of(const TensorData& tensor) {
  Inspection::Values values{.min = HUGE_VAL, .max = -HUGE_VAL, .histogram = std::vector<uint64_t>(kBins)};
  for_each_value(tensor, [&](double value) {
    if (!std::isfinite(value)) return void(++(std::isnan(value) ? values.nan : values.infinite));
    values.min = std::min(values.min, value);
    values.max = std::max(values.max, value);
  });
  const double half_width = values.max / 2 - values.min / 2;  // The whole could overflow.
  for_each_value(tensor, [&](double value) {
    if (!std::isfinite(value)) return;
    const double share = half_width > 0 ? (value / 2 - values.min / 2) / half_width : 0;
    ++values.histogram[std::min(static_cast<int>(share * kBins), kBins - 1)];
  });
  return values;
}

}  // namespace

void Tally::add(const std::string& name, uint64_t count, uint64_t bytes) {
  Inspection::Total& total = totals_[name];
  total = {name, total.count + count, total.bytes + bytes};
}

std::vector<Inspection::Total> Tally::largest_first() const {
  std::vector<Inspection::Total> sorted;
  for (const auto& [name, total] : totals_) sorted.push_back(total);
  std::ranges::sort(
      sorted, [](auto& a, auto& b) { return std::tie(b.bytes, b.count, a.name) < std::tie(a.bytes, a.count, b.name); });
  return sorted;
}

void TensorList::add(std::string name, const TensorData* tensor) {
  unclaimed_.emplace(tensor, rows_.size());
  rows_.push_back({std::move(name), tensor});
}

int TensorList::claim(const std::string& name, const TensorData* tensor, bool is_parameter) {
  if (!unclaimed_.contains(tensor)) add(name, tensor);
  const int position = unclaimed_.extract(unclaimed_.lower_bound(tensor)).mapped();
  rows_[position].is_parameter = is_parameter;
  return position;
}

void TensorList::describe(const Model& model, Inspection& out) const {
  Tally dtypes;
  Tally devices;
  std::set<const Storage*> storages;
  std::set<std::tuple<const Storage*, int64_t, Ints, Ints>> views;
  for (const auto& [name, data, is_parameter] : rows_) {
    const Storage* storage = data->storage.get();
    const bool is_repeat = !views.emplace(storage, data->offset, data->shape, data->strides).second;
    out.tensors.push_back({name, to_string(data->dtype), data->shape, data->byte_count(), is_parameter, is_repeat});
    if (is_repeat) continue;
    dtypes.add(to_string(data->dtype), data->numel(), data->byte_count());
    if (is_parameter) out.parameter_count += data->numel();
    if (storages.insert(storage).second)
      devices.add(model.devices.contains(storage) ? model.devices.at(storage) : "cpu", 1, storage->size());
  }
  out.dtypes = dtypes.largest_first();
  out.devices = devices.largest_first();
}

void TensorList::measure(std::vector<Inspection::Tensor>& tensors) const {
  std::vector<Diagnostic> faults;
  std::map<const Storage*, uint64_t> bytes_read;
  for (size_t i = 0; i < rows_.size(); ++i) {
    const TensorData& data = *rows_[i].data;
    uint64_t& read = bytes_read[data.storage.get()];
    if (data.byte_count() > kMostPasses * data.storage->size() - read) continue;
    read += data.byte_count();
    try {
      tensors[i].values = values_of(data);
    } catch (Error& error) {
      if (faults.size() < kMostFaults) faults.push_back(error.note("in tensor `{}`", rows_[i].name).diagnostics[0]);
    }
  }
  if (!faults.empty()) throw Error(faults);
}

}  // namespace torchport
