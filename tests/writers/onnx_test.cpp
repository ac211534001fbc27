#include <gtest/gtest.h>
#include <onnx/onnx_pb.h>

#include "lowering/ir/text.h"
#include "tests/golden.h"
#include "writers/onnx/onnx_writer.h"

namespace torchport {
namespace {

::onnx::ModelProto written(const OnnxModel& model, const Sink& external_data = {}) {
  std::string bytes;
  model.write([&](Bytes piece) { bytes += as_text(piece); }, external_data, "model.onnx.data");
  ::onnx::ModelProto proto;
  EXPECT_TRUE(proto.ParseFromString(bytes));
  return proto;
}

::onnx::ModelProto written(const char* text) {
  ir::Graph graph = ir::parse_graph(text);
  return written(prepare_onnx(graph));
}

// The command is `onnx`, and perhaps an opset.
TEST(Onnx, Goldens) {
  check_goldens("tests/writers/goldens", [](Scanner command, const std::string& input) {
    command.expect("onnx");
    ir::Graph graph = ir::parse_graph(input);
    const int opset = prepare_onnx(graph, {command.take_integer()}).opset;
    return fmt::format("# opset {}\n{}", opset, to_text(graph));
  });
}

TEST(Onnx, NamesOutputsThatAreInputsConstantsOrRepeats) {
  const ::onnx::ModelProto model = written(R"(
    graph(%Neg: float32[n]):
      %y = neg %Neg
      %z = neg %y
      return %z as a, %z as b, %Neg as c, int64[]{7} as const, %Neg)");
  const auto line = [](const ::onnx::NodeProto& node) {
    return fmt::format("{}={}({})", node.output(0), node.op_type(), node.input(0));
  };
  EXPECT_EQ(join(model.graph().node(), " ", line),
            "Neg_1=Neg(Neg) a=Neg(Neg_1) b=Identity(a) c=Identity(Neg) const=Identity(const_1)");
  EXPECT_EQ(join(model.graph().output(), " ", [](const auto& output) { return output.name(); }), "a b c const Neg");
  EXPECT_EQ(model.graph().output(0).type().tensor_type().shape().dim(0).dim_param(), "n");
}

TEST(Onnx, StoresAConstantOfSeveralBlocksOnceInTheMainGraph) {
  const ::onnx::ModelProto model = written(R"(
    graph(%p: bool[]):
      %y: uint8[2] = if %p
        block():
          %fc.bias = uint8[2]{65, 66}
          yield %fc.bias
        block():
          yield uint8[2]{65, 66}
      return %y)");
  ASSERT_EQ(model.graph().initializer_size(), 1);
  EXPECT_EQ(model.graph().initializer(0).name(), "fc.bias");
  EXPECT_EQ(model.graph().initializer(0).raw_data(), "AB");
}

TEST(Onnx, MovesLargeWeightsToAlignedOffsetsPastTwoGiB) {
  const auto weight = [](const char* name, int64_t pieces, int64_t length) {
    const auto produce = [=](const Sink& sink) {
      const std::vector<uint8_t> piece(length);
      for (int64_t i = 0; i < pieces; ++i) sink(piece);
    };
    return Weight{name, TensorData::contiguous(kUInt8, {pieces, length}, computed_storage(pieces * length, produce))};
  };
  OnnxModel model{.weights = {weight("odd", 1, 2001), weight("small", 1, 8)}};
  EXPECT_FALSE(model.needs_external_data());
  model.weights.push_back(weight("huge", 1 << 11, 1 << 20));
  size_t size = 0;
  const ::onnx::ModelProto proto = written(model, [&](Bytes piece) { size += piece.size(); });
  EXPECT_EQ(size, (size_t{1} << 31) + (1 << 16));
  EXPECT_EQ(proto.graph().initializer(1).raw_data().size(), 8);
  EXPECT_EQ(join(proto.graph().initializer(2).external_data(), " ", [](const auto& entry) { return entry.value(); }),
            "model.onnx.data 65536 2147483648");
}

}  // namespace
}  // namespace torchport
