#include <gtest/gtest.h>

#include "lowering/ir/text.h"
#include "tests/golden.h"
#include "writers/stablehlo/spelling.h"
#include "writers/stablehlo/stablehlo_writer.h"

namespace torchport {
namespace {

TEST(StableHlo, Goldens) {
  check_goldens("tests/writers/stablehlo", [](Scanner command, const std::string& input) {
    command.expect("stablehlo");
    ir::Graph graph = ir::parse_graph(input);
    std::string text;
    write_stablehlo(graph, [&](Bytes piece) { text += as_text(piece); });
    return text;
  });
}

TEST(StableHlo, KeepsTextInsideItsString) {
  EXPECT_EQ(stablehlo::literal("a\") \\\n\xC3\xA9.py"), R"("a\22) \5C\0A\C3\A9.py")");
}

TEST(StableHlo, StreamsAWeightWithoutHoldingIt) {
  constexpr int64_t kPieces = 4;
  constexpr int64_t kLength = 100'000;
  int64_t written = 0;
  Ints written_before_piece;
  const auto produce = [&](const Sink& sink) {
    for (int64_t i = 0; i < kPieces; ++i) {
      written_before_piece.push_back(written / kLength);
      sink(std::vector<uint8_t>(kLength));
    }
  };
  stablehlo::write_elements(
      TensorData::contiguous(kUInt8, {kPieces, kLength}, computed_storage(kPieces * kLength, produce)),
      [&](Bytes piece) { written += std::ssize(piece); });
  EXPECT_EQ(written_before_piece, (Ints{0, 2, 4, 6}));
}

}  // namespace
}  // namespace torchport
