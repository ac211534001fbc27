// Makes Caffe2's messages, including those that end in a weight, which is streamed and never held.
#pragma once

#include <caffe2.pb.h>

#include "graph/tensor_data.h"
#include "lowering/ir/ops/native.h"

namespace torchport::caffe2 {

using Blobs = std::vector<std::string>;

OperatorDef make_op(const std::string& type, const Blobs& inputs, const Blobs& outputs,
                    const ir::Attributes& arguments = {});
OperatorDef& add_op(NetDef& net, const std::string& type, const Blobs& inputs, const Blobs& outputs,
                    const ir::Attributes& arguments = {});

/// The bytes of a message: those that are at hand, and then perhaps a tensor's.
class Streamed {
 public:
  explicit Streamed(const google::protobuf::MessageLite& message) : start_(message.SerializeAsString()) {}
  /// The elements as a packed field has them: floats and uint8 as they are, and other integers as varints.
  explicit Streamed(const TensorData& data);

  /// `outer`, with this as one more field.
  Streamed inside(const google::protobuf::MessageLite& outer, int field) const;
  size_t size() const { return start_.size() + (rest_ ? rest_->size() : 0); }
  void write(const Sink& sink) const;

 private:
  std::string start_;
  std::shared_ptr<const Storage> rest_;
};

}  // namespace torchport::caffe2
