// Writes the init net, whose operators carry the weights as their arguments.
//
// An argument holds only float32, int64 or bytes. Other dtypes are filled as one of those, and converted by the net.
#include <cmath>

#include "writers/caffe2/caffe2_writer.h"
#include "writers/caffe2/forms.h"
#include "writers/caffe2/messages.h"
#include "writers/protobuf.h"

namespace torchport {
namespace caffe2 {
namespace {

class InitNet {
 public:
  explicit InitNet(const Caffe2Model& model) : scratch_(model.scratch) {
    NetDef header;
    header.set_name("init");
    for (const std::string& name : model.parameters()) header.add_external_output(name);
    parts.emplace_back(header);
    for (const Weight& weight : model.weights) add_weight(weight.name, weight.data);
    for (const auto& [name, words] : model.indexes) {
      add(make_op(kIndex, {}, {name}));
      add(make_op("GivenTensorStringFill", {}, {scratch_}, {{"shape", Ints{std::ssize(words)}}, {"values", words}}));
      add(make_op("IndexGet", {name, scratch_}, {name + "/ids"}));
      add(make_op("IndexFreeze", {name}, {name}));  // Or it would learn each unknown word.
    }
  }

  std::vector<Streamed> parts;  // End to end, they are one `NetDef`.

 private:
  void add(const Streamed& op) { parts.push_back(op.inside(NetDef(), NetDef::kOpFieldNumber)); }
  void add(const OperatorDef& op) { add(Streamed(op)); }

  void fill(const char* type, const std::string& blob, const TensorData& data) {
    const int field = data.dtype == kFloat32 ? Argument::kFloatsFieldNumber
                      : data.dtype == kUInt8 ? Argument::kStringsFieldNumber
                                             : Argument::kIntsFieldNumber;
    Argument values;
    values.set_name("values");
    const OperatorDef op = make_op(type, {}, {blob}, {{"shape", data.shape}});
    add(Streamed(data).inside(values, field).inside(op, OperatorDef::kArgFieldNumber));
  }

  void add_weight(const std::string& blob, const TensorData& data) {
    const ir::Attribute to{"to", data_type(data.dtype)};
    const auto by_way_of = [&](DType dtype, const OperatorDef& conversion) {
      add_weight(scratch_, data.cast(dtype));
      add(conversion);
    };
    switch (data.dtype) {
      case kFloat32: return fill("GivenTensorFill", blob, data);
      case kInt64: return fill("GivenTensorInt64Fill", blob, data);
      case kInt32: return fill("GivenTensorIntFill", blob, data);
      case kBool: return fill("GivenTensorBoolFill", blob, data);
      case kUInt8: return fill("GivenTensorByteStringToUInt8Fill", blob, data);
      case kFloat64: return add_doubles(blob, data);
      case kFloat16: return by_way_of(kFloat32, make_op("FloatToHalf", {scratch_}, {blob}));
      default: return by_way_of(data.dtype == kInt8 ? kUInt8 : kInt32, make_op("Cast", {scratch_}, {blob}, {to}));
    }
  }

  // Every float64 is exactly an int64 times the eighth power of a float32.
  void add_doubles(const std::string& blob, const TensorData& data) {
    constexpr int kPower = 8;
    const std::vector<double> values = data.floats();
    if (values == data.cast(kFloat32).floats()) return fill("GivenTensorDoubleFill", blob, data.cast(kFloat32));
    Ints wholes;
    std::vector<double> roots;
    for (const double value : values) {
      const bool is_ordinary = std::isfinite(value) && value != 0;
      const int last_digit = is_ordinary ? std::ilogb(value) - (std::numeric_limits<double>::digits - 1) : 0;
      const int exponent = static_cast<int>(std::floor(static_cast<double>(last_digit) / kPower));
      wholes.push_back(std::llround(is_ordinary ? std::ldexp(value, -kPower * exponent) : std::copysign(1, value)));
      roots.push_back(is_ordinary ? std::ldexp(1, exponent) : value);
    }
    add_weight(scratch_, TensorData::of(kInt64, data.shape, wholes));
    add(make_op("Cast", {scratch_}, {blob}, {{"to", data_type(kFloat64)}}));
    fill("GivenTensorDoubleFill", scratch_, TensorData::of(kFloat32, data.shape, roots));
    for (int i = 0; i < kPower; ++i) add(make_op("Mul", {blob, scratch_}, {blob}));
  }

  std::string scratch_;
};

}  // namespace
}  // namespace caffe2

void Caffe2Model::write_init_net(const Sink& sink) const {
  const caffe2::InitNet net(*this);
  size_t size = 0;
  for (const caffe2::Streamed& part : net.parts) size += part.size();
  if (size > kMostMessageBytes) {
    throw Error("the weights take {} bytes, and an init net holds at most 2 GiB", size)
        .help("write a predictor file instead, with `-o model.c2`");
  }
  for (const caffe2::Streamed& part : net.parts) part.write(sink);
}

}  // namespace torchport
