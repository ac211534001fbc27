#include "readers/arrays/safetensors.h"

#include "graph/dtype_codes.h"
#include "readers/byte_reader.h"
#include "readers/json.h"
#include "readers/mapped_file.h"

namespace torchport {
namespace {

TensorData tensor_in(const Buffer& file, Bytes data, const Json& entry) {
  const std::optional<DType> dtype = dtype_coded(entry["dtype"].spelling(), &DTypeCodes::safetensors);
  require(dtype.has_value(), "the safetensors dtype `{}` is not supported", entry["dtype"].spelling());
  Ints shape;
  for (const Json& size : entry["shape"].items()) shape.push_back(size.integer());
  const Json& range = entry["data_offsets"];
  ByteReader in(ByteReader(data).take(range.at(1).integer(), "a tensor"));
  in.take(range.at(0).integer(), "the start of a tensor");
  TensorData tensor = TensorData::contiguous(*dtype, std::move(shape), storage_in(file, in.rest()));
  require(tensor.byte_count() == in.rest().size(), "tensor `{}` has more bytes than its shape", entry.key());
  return tensor;
}

}  // namespace

void read_safetensors(const ModelFile& file, Model& model) {
  ByteReader in(file.content.bytes);
  const Json header = Json::parse(as_text(in.take(in.read<uint64_t>("a length"), "the header")));
  Mapping* tensors = model.heap.make(Mapping());
  for (const Json& entry : header.items())
    if (entry.key() != "__metadata__")
      tensors->items.emplace_back(model.heap.text(Json::unescape(entry.key())),
                                  model.heap.make(tensor_in(file.content, in.rest(), entry)));
  model.root = tensors;
}

}  // namespace torchport
