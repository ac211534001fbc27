#include "writers/caffe2/messages.h"

#include <google/protobuf/io/coded_stream.h>

#include <cstring>

#include "writers/protobuf.h"

namespace torchport::caffe2 {
namespace {

void stream_varints(const TensorData& data, const Sink& sink) {
  constexpr size_t kLongestVarint = 10;
  std::vector<uint8_t> encoded;
  data.cast(kInt64).stream([&](Bytes piece) {
    encoded.resize(piece.size() / sizeof(uint64_t) * kLongestVarint);
    uint8_t* end = encoded.data();
    for (uint64_t value = 0; !piece.empty(); piece = piece.subspan(sizeof value)) {
      std::memcpy(&value, piece.data(), sizeof value);
      end = google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(value, end);
    }
    sink({encoded.data(), end});
  });
}

}  // namespace

OperatorDef make_op(const std::string& type, const Blobs& inputs, const Blobs& outputs,
                    const ir::Attributes& arguments) {
  OperatorDef op;
  op.set_type(type);
  op.mutable_input()->Add(inputs.begin(), inputs.end());
  op.mutable_output()->Add(outputs.begin(), outputs.end());
  for (const ir::Attribute& argument : arguments) set_attribute(*op.add_arg(), argument);
  return op;
}

OperatorDef& add_op(NetDef& net, const std::string& type, const Blobs& inputs, const Blobs& outputs,
                    const ir::Attributes& arguments) {
  return *net.add_op() = make_op(type, inputs, outputs, arguments);
}

Streamed::Streamed(const TensorData& data) {
  if (is_floating(data.dtype) || data.dtype == kUInt8) {
    rest_ = computed_storage(data.byte_count(), [data](const Sink& sink) { data.stream(sink); });
    return;
  }
  size_t size = 0;
  stream_varints(data, [&](Bytes piece) { size += piece.size(); });
  rest_ = computed_storage(size, [data](const Sink& sink) { stream_varints(data, sink); });
}

Streamed Streamed::inside(const google::protobuf::MessageLite& outer, int field) const {
  Streamed whole(outer);
  whole.start_ += field_start(field, size()) + start_;
  whole.rest_ = rest_;
  return whole;
}

void Streamed::write(const Sink& sink) const {
  sink(as_bytes(start_));
  if (rest_) rest_->stream(sink);
}

}  // namespace torchport::caffe2
