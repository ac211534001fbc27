#include "readers/exported/schema.h"

#include <array>

#include "graph/error.h"
#include "readers/exported/expressions.h"
#include "readers/text.h"

namespace torchport::exported {
namespace {

// The schema's enums are not TorchScript's, so each has a table from its numbers to ours.
constexpr auto kLayouts = std::to_array<std::pair<int64_t, int64_t>>({
    {7, 0},  // Strided.
    {1, 1},  // COO.
    {2, 2},  // CSR.
    {3, 4},  // CSC.
    {4, 5},  // BSR.
    {5, 6},  // BSC.
    {6, 3},  // MKLDNN.
});

constexpr auto kMemoryFormats = std::to_array<std::pair<int64_t, int64_t>>({
    {1, 0},  // Contiguous.
    {2, 2},  // Channels last.
    {3, 3},  // The same in three dimensions.
    {4, 1},  // Preserve.
});

constexpr auto kDTypes = std::to_array<std::pair<int64_t, DType>>({
    {1, kUInt8},           {2, kInt8},
    {3, kInt16},           {4, kInt32},
    {5, kInt64},           {6, kFloat16},
    {7, kFloat32},         {8, kFloat64},
    {9, kComplex32},       {10, kComplex64},
    {11, kComplex128},     {12, kBool},
    {13, kBFloat16},       {28, kUInt16},
    {29, kFloat8E4M3Fn},   {30, kFloat8E5M2},
    {31, kFloat8E4M3Fnuz}, {32, kFloat8E5M2Fnuz},
    {34, kUInt32},         {35, kUInt64},
});

template <class Table>
auto renumbered(const Json& number, const Table& table, std::string_view what) {
  for (const auto& [theirs, ours] : table)
    if (theirs == number.integer()) return ours;
  refuse("the exported program's {} number {} is not supported", what, number.integer());
}

Shape sizes_of(const Json& list) {
  Shape sizes;
  for (const Json& size : list.items()) sizes.push_back(size_of(size));
  return sizes;
}

}  // namespace

Variant Variant::of(const Json& tagged) {
  if (const Json& tag = tagged.find("$type"); !tag.is_null()) return {tag.spelling(), tagged["$value"]};
  for (const Json& member : tagged.items())
    if (!member.is_null()) return {member.key(), member};  // 2.1 lists the other members too, as null.
  refuse("the exported program is corrupted: a union holds nothing");
}

std::string_view text_of(const Json& string, Heap& heap) {
  return contains(string.spelling(), "\\") ? heap.text(string.text()) : string.spelling();
}

std::optional<Datum> constant_of(const Variant& argument, Heap& heap) {
  const auto& [tag, value] = argument;
  if (tag == "as_int") return value.integer();
  if (tag == "as_float") return value.number();
  if (tag == "as_bool") return value.is_true();
  if (tag == "as_none") return None();
  if (tag == "as_string" || tag == "as_operator") return text_of(value, heap);
  if (tag == "as_complex") return Complex{value["real"].number(), value["imag"].number()};
  if (tag == "as_scalar_type") return static_cast<int64_t>(renumbered(value, kDTypes, "dtype"));
  if (tag == "as_layout") return renumbered(value, kLayouts, "layout");
  if (tag == "as_memory_format") return renumbered(value, kMemoryFormats, "memory format");
  if (tag != "as_device") return std::nullopt;
  return heap.text(device_of(value));
}

std::string device_of(const Json& device) {
  const Json& index = device.find("index");
  return device["type"].text() + (index.is_null() ? "" : ":" + index.text());
}

TensorType type_of(const Json& meta) {
  if (const Json& inner = meta.find("meta"); !inner.is_null()) return type_of(inner);  // As 2.1 wraps it.
  return {renumbered(meta["dtype"], kDTypes, "dtype"), sizes_of(meta["sizes"])};
}

TensorData tensor_of(const Json& meta, std::shared_ptr<const Storage> storage) {
  const TensorType type = type_of(meta);
  return TensorData::strided(type.dtype, constants(type.shape), constants(sizes_of(meta["strides"])),
                             size_of(meta["storage_offset"]).constant(), std::move(storage));
}

Size size_of(const Json& symbolic) {
  const auto [tag, value] = Variant::of(symbolic);
  return tag == "as_expr" ? parse_size_expression(value["expr_str"].text()) : Size(value.integer());
}

}  // namespace torchport::exported
