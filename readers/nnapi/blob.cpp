#include "readers/nnapi/blob.h"

#include "graph/derived_tensors.h"
#include "readers/byte_reader.h"

namespace torchport::nnapi {
namespace {

// The records at the start of a blob, in order. After them come the sizes, values and indices that they count.
struct Header {
  uint32_t version, operands, values, operations, inputs, outputs;
};
struct OperandRecord {
  int32_t type;
  uint32_t rank;
  float scale;
  int32_t zero_point;
};
struct ValueRecord {
  uint32_t operand, source, length;
};
struct OperationRecord {
  int32_t code;
  uint32_t inputs, outputs;
};

constexpr uint32_t kInBlob = 0;
constexpr uint32_t kInWeights = 2;
constexpr uint32_t kHighestRank = 8;

DType dtype_of(const OperandRecord& record) {
  switch (record.type) {
    case 0:
    case 3: return kFloat32;
    case 1: return kInt32;
    case 4: return record.scale != 0 ? kQInt32 : kInt32;
    case 5: return kQUInt8;
    case 6: return kBool;
    default: refuse("NNAPI operands of type {} are not supported", record.type);
  }
}

/// A value outside the blob is `(index, byte offset, byte length)` in a weight that has been made contiguous.
std::shared_ptr<const Storage> weight_bytes(Bytes place, std::span<const Datum> weights) {
  const std::vector<uint32_t> words = ByteReader(place).read_many<uint32_t>(3, "the place of a weight");
  if (words[0] >= weights.size())
    throw Error("the NNAPI model's weights are missing")
        .help("convert the module that holds this model and its weights");
  const TensorData weight = *weights[words[0]].as<const TensorData*>("an NNAPI weight");
  const size_t offset = words[1];
  const size_t length = words[2];
  require(offset + length <= weight.byte_count(), "the NNAPI model is corrupted: a value lies outside its weight");
  return computed_storage(length, [=](const Sink& sink) { sink(weight.load().bytes.subspan(offset, length)); });
}

void set_value(Blob::Operand& operand, std::shared_ptr<const Storage> storage) {
  operand.value = TensorData::contiguous(operand.dtype, operand.shape, std::move(storage));
  if (is_quantized(operand.dtype)) operand.value = quantized(*operand.value, operand.scale, operand.zero_point);
}

}  // namespace

bool looks_like_blob(Bytes bytes) {
  if (bytes.size() < sizeof(Header)) return false;
  const auto header = ByteReader(bytes).read<Header>("the header");
  const auto is_operand_count = [&](uint32_t count) { return 0 < count && count <= header.operands; };
  return header.version == 1 && header.operands < bytes.size() / sizeof(OperandRecord) &&
         header.values < header.operands && is_operand_count(header.operations) && is_operand_count(header.inputs) &&
         is_operand_count(header.outputs);
}

Blob parse_blob(const Buffer& bytes, std::span<const Datum> weights) {
  ByteReader in(bytes.bytes);
  const auto header = in.read<Header>("the NNAPI header");
  require(header.version == 1, "NNAPI models of version {} are not supported", header.version);
  const auto operands = in.read_many<OperandRecord>(header.operands, "the NNAPI operands");
  const auto values = in.read_many<ValueRecord>(header.values, "the NNAPI values");
  const auto operations = in.read_many<OperationRecord>(header.operations, "the NNAPI operations");
  const auto checked = [&](uint32_t index) {
    require(index < operands.size(), "the NNAPI model is corrupted: it has no operand {}", index);
    return index;
  };
  const auto read_indices = [&](uint32_t count) {
    std::vector<uint32_t> indices = in.read_many<uint32_t>(count, "a list of NNAPI operands");
    for (const uint32_t index : indices) checked(index);
    return indices;
  };

  Blob blob;
  for (const OperandRecord& record : operands) {
    require(record.rank <= kHighestRank, "the NNAPI model is corrupted: an operand has {} axes", record.rank);
    const auto sizes = in.read_many<uint32_t>(record.rank, "an NNAPI operand's sizes");
    blob.operands.push_back({dtype_of(record), {sizes.begin(), sizes.end()}, record.scale, record.zero_point});
  }
  for (const auto& [operand, source, length] : values) {
    require(source == kInBlob || source == kInWeights, "NNAPI values from source {} are not supported", source);
    const Bytes data = in.take((uint64_t{length} + 3) / 4, "an NNAPI value", 4).first(length);
    set_value(blob.operands[checked(operand)],
              source == kInBlob ? storage_of({data, bytes.owner}) : weight_bytes(data, weights));
  }
  for (const auto& [code, inputs, outputs] : operations)
    blob.operations.push_back({code, read_indices(inputs), read_indices(outputs)});
  blob.inputs = read_indices(header.inputs);
  blob.outputs = read_indices(header.outputs);
  return blob;
}

}  // namespace torchport::nnapi
