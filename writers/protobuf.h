// What the protobuf formats have in common.
#pragma once

#include <google/protobuf/io/coded_stream.h>

#include <array>

#include "lowering/ir/ops/native.h"

namespace torchport {

/// Protobuf's limit of 2 GiB, less some room.
inline constexpr size_t kMostMessageBytes = std::numeric_limits<int32_t>::max() - (1 << 20);

/// The tag and length that come before the bytes of a field. Fields may come in any order, so one that is too large to
/// hold can follow the rest of its message as a stream.
inline std::string field_start(int number, size_t length) {
  using google::protobuf::io::CodedOutputStream;
  constexpr int kLengthDelimited = 2;
  std::array<uint8_t, 16> bytes{};
  uint8_t* end = CodedOutputStream::WriteTagToArray(number << 3 | kLengthDelimited, bytes.data());
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(length, end)};
}

/// For ONNX's `AttributeProto` and Caffe2's `Argument`, whose fields have the same names.
template <class Proto>
void set_attribute(Proto& proto, const ir::Attribute& attribute) {
  struct Setter {
    void operator()(int64_t value) { to.set_i(value); }
    void operator()(double value) { to.set_f(static_cast<float>(value)); }
    void operator()(const std::string& value) { to.set_s(value); }
    void operator()(const Ints& all) { to.mutable_ints()->Add(all.begin(), all.end()); }
    void operator()(const std::vector<double>& all) { to.mutable_floats()->Add(all.begin(), all.end()); }
    void operator()(const std::vector<std::string>& all) { to.mutable_strings()->Add(all.begin(), all.end()); }
    Proto& to;
  };
  proto.set_name(attribute.name);
  std::visit(Setter{proto}, attribute.value);
}

}  // namespace torchport
