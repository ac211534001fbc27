#include "graph/dtype.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "graph/error.h"

namespace torchport {
namespace {

using enum DTypeKind;

struct Row {
  DType dtype;
  std::string_view name;
  DTypeKind kind;
  int size;
  DType component;
  double highest = 0;
  int mantissa_bits = 0;
};

constexpr auto kRows = std::to_array<Row>({
    {kFloat32, "float32", kFloating, 4, kFloat32, std::numeric_limits<float>::max(), 23},
    {kInt64, "int64", kInteger, 8, kInt64, 0x1p63},
    {kBool, "bool", kBoolean, 1, kBool, 1},
    {kInt8, "int8", kInteger, 1, kInt8, 127},
    {kInt16, "int16", kInteger, 2, kInt16, 32767},
    {kInt32, "int32", kInteger, 4, kInt32, 0x1p31 - 1},
    {kUInt8, "uint8", kInteger, 1, kUInt8, 255},
    {kUInt16, "uint16", kInteger, 2, kUInt16, 65535},
    {kUInt32, "uint32", kInteger, 4, kUInt32, 0x1p32 - 1},
    {kUInt64, "uint64", kInteger, 8, kUInt64, 0x1p64},
    {kFloat16, "float16", kFloating, 2, kFloat16, 65504, 10},
    {kBFloat16, "bfloat16", kFloating, 2, kBFloat16, 0x1.fep127, 7},
    {kFloat64, "float64", kFloating, 8, kFloat64, std::numeric_limits<double>::max(), 52},
    {kFloat8E5M2, "float8_e5m2", kFloating, 1, kFloat8E5M2, 57344, 2},
    {kFloat8E4M3Fn, "float8_e4m3fn", kFloating, 1, kFloat8E4M3Fn, 448, 3},
    {kFloat8E5M2Fnuz, "float8_e5m2fnuz", kFloating, 1, kFloat8E5M2Fnuz, 57344, 2},
    {kFloat8E4M3Fnuz, "float8_e4m3fnuz", kFloating, 1, kFloat8E4M3Fnuz, 240, 3},
    {kComplex32, "complex32", kComplex, 4, kFloat16},
    {kComplex64, "complex64", kComplex, 8, kFloat32},
    {kComplex128, "complex128", kComplex, 16, kFloat64},
    {kQInt8, "qint8", kQuantized, 1, kInt8},
    {kQUInt8, "quint8", kQuantized, 1, kUInt8},
    {kQInt32, "qint32", kQuantized, 4, kInt32},
    {kQUInt4x2, "quint4x2", kQuantized, 1, kUInt8},
    {kString, "string", kText, 0, kString},
});

const Row& row(DType dtype) { return *std::ranges::find(kRows, dtype, &Row::dtype); }

}  // namespace

DTypeKind kind_of(DType dtype) { return row(dtype).kind; }
int64_t element_size(DType dtype) { return row(dtype).size; }
bool is_signed(DType dtype) { return dtype != kBool && !row(component_of(dtype)).name.starts_with("uint"); }
DType component_of(DType dtype) { return row(dtype).component; }

DType complex_of(DType floating) {
  if (floating == kFloat16) return kComplex32;
  return floating == kFloat64 ? kComplex128 : kComplex64;
}

DType promote(DType a, DType b) {
  if (a == b) return a;
  if (kind_of(a) < kind_of(b)) std::swap(a, b);
  require(kind_of(a) <= kComplex, "{} and {} have no common type", a, b);
  if (is_complex(a)) return complex_of(promote(component_of(a), component_of(b)));
  if (kind_of(a) != kind_of(b)) return a;
  if (element_size(a) == element_size(b)) {
    if (is_floating(a)) return kFloat32;
    require(element_size(a) == 1, "{} and {} have no common type", a, b);
    return kInt16;
  }
  return element_size(a) > element_size(b) ? a : b;
}

double lowest_value(DType dtype) {
  if (!is_signed(dtype)) return 0;
  return is_integer(dtype) ? -highest_value(dtype) - 1 : -highest_value(dtype);
}
double highest_value(DType dtype) { return row(component_of(dtype)).highest; }
double epsilon(DType dtype) { return std::ldexp(1, -row(component_of(dtype)).mantissa_bits); }

std::string to_string(DType dtype) { return std::string(row(dtype).name); }

std::optional<DType> dtype_named(std::string_view name) {
  const auto* found = std::ranges::find(kRows, name, &Row::name);
  return found == kRows.end() ? std::nullopt : std::optional(found->dtype);
}

DType dtype_from_code(int64_t scalar_type) {
  for (const Row& known : kRows)
    if (static_cast<int64_t>(known.dtype) == scalar_type && known.kind != kText) return known.dtype;
  refuse("{} is not the number of a known dtype", scalar_type);
}

}  // namespace torchport
