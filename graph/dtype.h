// Element types, and PyTorch's rules for mixing them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "graph/format.h"

namespace torchport {

/// The values are TorchScript's ScalarType codes, which programs pass around as plain integers.
enum class DType : int8_t {
  kUInt8 = 0,
  kInt8 = 1,
  kInt16 = 2,
  kInt32 = 3,
  kInt64 = 4,
  kFloat16 = 5,
  kFloat32 = 6,
  kFloat64 = 7,
  kComplex32 = 8,
  kComplex64 = 9,
  kComplex128 = 10,
  kBool = 11,
  kQInt8 = 12,
  kQUInt8 = 13,
  kQInt32 = 14,
  kBFloat16 = 15,
  kQUInt4x2 = 16,
  kFloat8E5M2 = 23,
  kFloat8E4M3Fn = 24,
  kFloat8E5M2Fnuz = 25,
  kFloat8E4M3Fnuz = 26,
  kUInt16 = 27,
  kUInt32 = 28,
  kUInt64 = 29,
  kString = 127,  // Not PyTorch's: the words and labels of a converted model.
};
using enum DType;

/// The first four are in the order in which promotion ranks them.
enum class DTypeKind : uint8_t { kBoolean, kInteger, kFloating, kComplex, kQuantized, kText };

DTypeKind kind_of(DType dtype);
int64_t element_size(DType dtype);
bool is_signed(DType dtype);
inline bool is_integer(DType dtype) { return kind_of(dtype) == DTypeKind::kInteger; }
inline bool is_integer_or_bool(DType dtype) { return kind_of(dtype) <= DTypeKind::kInteger; }
inline bool is_floating(DType dtype) { return kind_of(dtype) == DTypeKind::kFloating; }
inline bool is_complex(DType dtype) { return kind_of(dtype) == DTypeKind::kComplex; }
inline bool is_quantized(DType dtype) { return kind_of(dtype) == DTypeKind::kQuantized; }

/// What is really stored: the parts of a complex type, the integers of a quantized one, and any other type itself.
DType component_of(DType dtype);
DType complex_of(DType floating);

/// `torch.promote_types`.
DType promote(DType a, DType b);

/// The finite range of a real type, and the gap above 1 of a floating one.
double lowest_value(DType dtype);
double highest_value(DType dtype);
double epsilon(DType dtype);

/// NumPy's name, or PyTorch's where NumPy has none.
std::string to_string(DType dtype);
std::optional<DType> dtype_named(std::string_view name);
DType dtype_from_code(int64_t scalar_type);

template <>
inline constexpr bool kHasText<DType> = true;

}  // namespace torchport
