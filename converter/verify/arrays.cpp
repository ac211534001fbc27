#include "converter/verify/arrays.h"

#include <algorithm>
#include <cmath>

#include "graph/dtype_codes.h"
#include "graph/scanner.h"
#include "readers/arrays/numpy.h"
#include "readers/mapped_file.h"
#include "readers/text.h"

namespace torchport {
namespace {

// NumPy keeps each text as a fixed number of code points, padded with zeros.
Array text_array(std::string name, const NumpyLayout& layout, const std::shared_ptr<const Storage>& elements) {
  const int64_t width = number_from<int64_t>(std::string_view(layout.descriptor).substr(2)).value_or(0);
  require(width > 0, "`{}` is not a dtype of text", layout.descriptor);
  NumpyLayout points{layout.descriptor.substr(0, 1) + "u4", layout.shape, layout.is_fortran};
  points.shape.insert(layout.is_fortran ? points.shape.begin() : points.shape.end(), width);
  Heap heap;
  TensorData stored = *numpy_array(points, elements, heap).as<const TensorData*>("text");
  if (layout.is_fortran) {
    std::ranges::rotate(stored.shape, stored.shape.begin() + 1);
    std::ranges::rotate(stored.strides, stored.strides.begin() + 1);
  }
  Array array{std::move(name), {kString, layout.shape}, std::vector<std::string>(stored.numel() / width)};
  int64_t index = 0;
  for (const int64_t point : stored.integers()) {
    if (point != 0) append_utf8(array.texts[index / width], point);
    ++index;
  }
  return array;
}

Array read_array(std::string name, const Buffer& content) {
  ByteReader in(content.bytes);
  const NumpyLayout layout = read_npy_header(in);
  const std::shared_ptr<const Storage> elements = storage_in(content, in.rest());
  if (layout.descriptor.find('U') == 1) return text_array(std::move(name), layout, elements);
  Heap heap;
  const TensorData data = *numpy_array(layout, elements, heap).as<const TensorData*>(name);
  return {std::move(name), data};
}

// These leave room for sums that are taken in another order, layer after layer.
Tolerance usual_tolerance(DType dtype) {
  if (dtype == kFloat64) return {.rtol = 1e-6, .atol = 1e-7};
  if (dtype == kFloat32) return {.rtol = 1e-3, .atol = 1e-4};
  if (dtype == kFloat16) return {.rtol = 1e-2, .atol = 1e-2};
  return {.rtol = 5e-2, .atol = 5e-2};
}

// How far an element is from the recorded one.
struct Distance {
  double absolute = 0;
  double relative = 0;
  double excess = 0;  // As a share of what is allowed, so that it fails above 1.
};

Distance float_distance(double actual, double expected, double rtol, double atol) {
  if (actual == expected || (std::isnan(actual) && std::isnan(expected))) return {};
  if (!std::isfinite(actual) || !std::isfinite(expected)) return {HUGE_VAL, HUGE_VAL, HUGE_VAL};
  const double error = std::abs(actual - expected);
  return {error, expected == 0 ? 0 : error / std::abs(expected), error / (atol + rtol * std::abs(expected))};
}

Distance integer_distance(int64_t actual, int64_t expected) {
  if (actual == expected) return {};
  const auto error =
      static_cast<double>(static_cast<uint64_t>(std::max(actual, expected)) - std::min(actual, expected));
  return {error, expected == 0 ? 0 : error / std::abs(static_cast<double>(expected)), 1 + error};
}

Ints coordinates(int64_t index, Ints shape) {
  for (auto size = shape.rbegin(); size != shape.rend(); ++size) index /= std::exchange(*size, index % *size);
  return shape;
}

template <class Element, class Measure, class Show>
Comparison compare_elements(const std::vector<Element>& actual, const std::vector<Element>& expected, const Ints& shape,
                            Measure measure, Show show) {
  Comparison result{.elements = std::ssize(actual)};
  Distance worst;
  int64_t worst_index = 0;
  for (int64_t i = 0; i < result.elements; ++i) {
    const Distance distance = measure(actual[i], expected[i]);
    result.absolute_error = std::max(result.absolute_error, distance.absolute);
    result.relative_error = std::max(result.relative_error, distance.relative);
    if (distance.excess > 1) ++result.differing;
    if (distance.excess > worst.excess) std::tie(worst, worst_index) = std::pair(distance, i);
  }
  result.passed = result.differing == 0;
  if (worst.excess == 0) return result;
  result.worst_at = coordinates(worst_index, shape);
  result.actual = show(actual[worst_index]);
  result.expected = show(expected[worst_index]);
  return result;
}

}  // namespace

std::vector<Array> read_arrays(const std::filesystem::path& path) {
  ModelFile file{map_file(path)};
  if (file.has_at(0, "PK\3\4")) file.zip.emplace(file.content);
  if (!is_npz(file))
    throw Error("`{}` is not a NumPy archive of arrays", path.string())
        .help("write one with `numpy.savez` or `torchport.testing.record`");
  std::vector<Array> arrays;
  for (const Model::Entry& entry : file.zip->entries()) {
    const std::string name = file.zip->root() + entry.name;
    arrays.push_back(read_array(name.substr(0, name.rfind('.')), file.zip->storage(entry.name)->load()));
  }
  return arrays;
}

Array as_model_has_it(Array recorded, DType dtype) {
  TensorData& data = recorded.data;
  if (is_complex(data.dtype) && !is_complex(dtype)) data = data.components();
  if (data.dtype == kFloat32 && is_floating(dtype) && code_of(dtype, &DTypeCodes::numpy).empty())
    data = data.cast(dtype);
  return recorded;
}

Comparison compare(const Array& actual, const Array& expected, const Tolerance& tolerance) {
  if (actual.data.type() != expected.data.type())
    return {.actual = to_string(actual.data.type()), .expected = to_string(expected.data.type())};
  if (actual.data.dtype == kString) {
    const auto measure = [](const std::string& a, const std::string& b) {
      return Distance{.excess = a == b ? 0 : HUGE_VAL};
    };
    return compare_elements(actual.texts, expected.texts, actual.data.shape, measure, quote);
  }
  const TensorData a = actual.data.components();
  const TensorData b = expected.data.components();
  if (is_integer_or_bool(a.dtype))
    return compare_elements(a.integers(), b.integers(), a.shape, integer_distance,
                            [](int64_t n) { return std::to_string(n); });
  const double rtol = tolerance.rtol.value_or(*usual_tolerance(a.dtype).rtol);
  const double atol = tolerance.atol.value_or(*usual_tolerance(a.dtype).atol);
  const auto measure = [&](double x, double y) { return float_distance(x, y, rtol, atol); };
  const auto show = [&](double x) { return fmt::format("{:.{}g}", x, a.dtype == kFloat64 ? 17 : 8); };
  return compare_elements(a.floats(), b.floats(), a.shape, measure, show);
}

}  // namespace torchport
