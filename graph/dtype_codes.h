// What the two formats of plain weights call each dtype.
#pragma once

#include <array>
#include <string_view>

#include "graph/dtype.h"

namespace torchport {

/// A code is empty where the format has no such type.
struct DTypeCodes {
  DType dtype;
  std::string_view numpy;  // Without the byte order.
  std::string_view safetensors;
};

inline constexpr auto kDTypeCodes = std::to_array<DTypeCodes>({
    {kBool, "b1", "BOOL"},
    {kInt8, "i1", "I8"},
    {kInt16, "i2", "I16"},
    {kInt32, "i4", "I32"},
    {kInt64, "i8", "I64"},
    {kUInt8, "u1", "U8"},
    {kUInt16, "u2", "U16"},
    {kUInt32, "u4", "U32"},
    {kUInt64, "u8", "U64"},
    {kFloat16, "f2", "F16"},
    {kFloat32, "f4", "F32"},
    {kFloat64, "f8", "F64"},
    {kBFloat16, "", "BF16"},
    {kFloat8E5M2, "", "F8_E5M2"},
    {kFloat8E4M3Fn, "", "F8_E4M3"},
    {kComplex64, "c8", "C64"},
    {kComplex128, "c16", ""},
});

/// One column of the table.
using CodeColumn = std::string_view DTypeCodes::*;

inline std::string_view code_of(DType dtype, CodeColumn format) {
  for (const DTypeCodes& row : kDTypeCodes)
    if (row.dtype == dtype) return row.*format;
  return "";
}

inline std::optional<DType> dtype_coded(std::string_view code, CodeColumn format) {
  for (const DTypeCodes& row : kDTypeCodes)
    if (!code.empty() && row.*format == code) return row.dtype;
  return std::nullopt;
}

}  // namespace torchport
