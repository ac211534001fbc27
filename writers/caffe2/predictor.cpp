// Writes a predictor file: a "minidb" of records, each a key and a blob with their two sizes before them.
//
// The first record describes the model as three nets, which run in order: one loads the other records into their
// blobs, one makes blobs for the inputs and outputs, and the last is the predict net.
#include "writers/caffe2/caffe2_writer.h"
#include "writers/caffe2/forms.h"
#include "writers/caffe2/messages.h"
#include "writers/protobuf.h"

namespace torchport {
namespace caffe2 {
namespace {

constexpr auto kDescriptionKey = "!!META_NET_DEF";
constexpr auto kReader = "!!PREDICTOR_DBREADER";
constexpr auto kChunkMark = "#%";  // In a tensor's key, the number of its chunk follows this.

BlobProto named_blob(const std::string& name, const char* type) {
  BlobProto blob;
  blob.set_name(name);
  blob.set_type(type);
  return blob;
}

BlobProto description_of(const Caffe2Model& model) {
  MetaNetDef meta;
  const Blobs parameters = model.parameters();
  for (const auto& [key, blobs] : {std::pair{"PARAMETERS_BLOB_TYPE", parameters},
                                   {"INPUTS_BLOB_TYPE", model.inputs},
                                   {"OUTPUTS_BLOB_TYPE", model.outputs}}) {
    MetaNetDef::Blobs& entry = *meta.add_blobs();
    entry.set_key(key);
    entry.mutable_value()->Add(blobs.begin(), blobs.end());
  }
  const auto add_net = [&](const char* key, const char* name) -> NetDef& {
    MetaNetDef::Net& entry = *meta.add_nets();
    entry.set_key(key);
    entry.mutable_value()->set_name(name);
    return *entry.mutable_value();
  };

  NetDef& loader = add_net("GLOBAL_INIT_NET_TYPE", "global-init");
  loader.add_external_input(kReader);
  loader.mutable_external_output()->Add(parameters.begin(), parameters.end());
  if (!parameters.empty()) add_op(loader, "Load", {kReader}, parameters);

  NetDef& placeholders = add_net("PREDICT_INIT_NET_TYPE", "predict-init");
  for (const Blobs& blobs : {model.inputs, model.outputs})
    for (const std::string& name : blobs)
      add_op(placeholders, "ConstantFill", {}, {name}, {{"shape", Ints()}, {"value", 0.0}});

  require(add_net("PREDICT_NET_TYPE", "").ParseFromString(model.predict_net), "the net is nested too deeply");
  BlobProto blob = named_blob(kDescriptionKey, "std::string");
  blob.set_content(meta.SerializeAsString());
  return blob;
}

TensorProto described(DType dtype, const Ints& shape) {
  TensorProto tensor;
  tensor.set_data_type(static_cast<int32_t>(data_type(dtype)));
  tensor.mutable_dims()->Add(shape.begin(), shape.end());
  return tensor;
}

int field_for(DType dtype) {
  switch (dtype) {
    case kFloat32: return TensorProto::kFloatDataFieldNumber;
    case kFloat64: return TensorProto::kDoubleDataFieldNumber;
    case kInt64: return TensorProto::kInt64DataFieldNumber;
    case kUInt8: return TensorProto::kByteDataFieldNumber;
    default: return TensorProto::kInt32DataFieldNumber;
  }
}

Streamed blob_of(const Weight& weight) {
  require(weight.name.find(kChunkMark) == std::string::npos, "Caffe2 cannot load a weight named `{}`", weight.name);
  TensorData stored = weight.data;
  if (stored.dtype == kFloat16) stored.dtype = kUInt16;  // Its bits.
  const TensorProto tensor = described(weight.data.dtype, stored.shape);
  return Streamed(stored)
      .inside(tensor, field_for(stored.dtype))
      .inside(named_blob(weight.name, "Tensor"), BlobProto::kTensorFieldNumber);
}

Streamed blob_of(const Caffe2Model::Index& index) {
  BlobProto blob = named_blob(index.name, "std::unique_ptr<caffe2::IndexBase>");
  *blob.mutable_tensor() = described(kString, {std::ssize(index.words)});
  blob.mutable_tensor()->mutable_string_data()->Add(index.words.begin(), index.words.end());
  blob.set_content("2147483647 1");  // Its capacity, and that it is frozen.
  return Streamed(blob);
}

void write_record(const std::string& key, const Streamed& blob, const Sink& sink) {
  require(blob.size() <= kMostMessageBytes, "`{}` is larger than the 2 GiB that Caffe2 can load as one tensor", key);
  TensorData::of(kInt32, {2}, Ints{std::ssize(key), static_cast<int64_t>(blob.size())}).stream(sink);
  sink(as_bytes(key));
  blob.write(sink);
}

}  // namespace
}  // namespace caffe2

void Caffe2Model::write_predictor(const Sink& sink) const {
  caffe2::write_record(caffe2::kDescriptionKey, caffe2::Streamed(caffe2::description_of(*this)), sink);
  for (const Weight& weight : weights)
    caffe2::write_record(weight.name + caffe2::kChunkMark + "0", caffe2::blob_of(weight), sink);
  for (const Index& index : indexes) caffe2::write_record(index.name, caffe2::blob_of(index), sink);
}

}  // namespace torchport
