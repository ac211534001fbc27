#include "lowering/ir/builder.h"

#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/passes/optimize.h"

namespace torchport {
namespace {

// Two shapes that broadcast to `whole`: each drops some axes in front, and has 1 for some sizes.
struct Broadcasting {
  Ints whole = *rc::gen::container<Ints>(*rc::gen::inRange(0, 4), rc::gen::inRange<int64_t>(0, 4));
  Ints a = whole;
  Ints b = whole;

  Broadcasting() {
    for (size_t axis = 0; axis < whole.size(); ++axis)
      if (*rc::gen::arbitrary<bool>()) (*rc::gen::arbitrary<bool>() ? a : b)[axis] = 1;
    Ints& shorter = *rc::gen::arbitrary<bool>() ? a : b;
    while (!shorter.empty() && shorter[0] == 1) shorter.erase(shorter.begin());
  }
};

Tensor counting(const Ints& shape, DType dtype) {
  Ints values(product(shape_of(shape)).constant());
  std::iota(values.begin(), values.end(), 0);
  return constant(TensorData::of(dtype, shape, values));
}

// Where element `flat` of the whole comes from in a part.
int64_t source_position(int64_t flat, const Ints& whole, const Ints& part) {
  int64_t position = 0;
  int64_t stride = 1;
  for (size_t back = 1; back <= part.size(); ++back) {
    position += flat % whole[whole.size() - back] % part[part.size() - back] * stride;
    flat /= whole[whole.size() - back];
    stride *= part[part.size() - back];
  }
  return position;
}

struct Promotion {
  DType a, b;
  DType of_alike;    // From `torch.result_type`, where both or neither have rank 0...
  DType with_b_0_d;  // ...and where only `b` has.
};
constexpr Promotion kPromotions[] = {
    {kUInt8, kInt8, kInt16, kUInt8},          {kInt32, kInt64, kInt64, kInt32},
    {kInt64, kFloat16, kFloat16, kFloat16},   {kFloat16, kBFloat16, kFloat32, kFloat16},
    {kFloat32, kFloat64, kFloat64, kFloat32}, {kFloat16, kInt64, kFloat16, kFloat16},
    {kInt16, kFloat64, kFloat64, kFloat64},
};

RC_GTEST_PROP(Builder, BroadcastsAndPromotesKnownValues, ()) {
  ir::Graph graph;
  const ir::Builder builder(graph);
  const Broadcasting shapes;
  RC_PRE(!shapes.a.empty() || shapes.b.empty());
  const Promotion& row = kPromotions[*rc::gen::inRange<size_t>(0, std::size(kPromotions))];
  const Tensor sum = counting(shapes.a, row.a) + counting(shapes.b, row.b);
  const DType dtype = shapes.b.empty() && !shapes.a.empty() ? row.with_b_0_d : row.of_alike;
  RC_ASSERT(to_string(sum.type()) == to_string(TensorType{dtype, shape_of(shapes.whole)}));
  const Ints found = known_data(sum)->integers();
  for (int64_t i = 0; i < std::ssize(found); ++i)
    RC_ASSERT(found[i] == source_position(i, shapes.whole, shapes.a) + source_position(i, shapes.whole, shapes.b));
}

RC_GTEST_PROP(Builder, BroadcastsSymbolsAsItWouldTheirValues, ()) {
  ir::Graph graph;
  ir::Builder builder(graph);
  const Broadcasting shapes;
  std::unordered_map<Size, Size> values;
  const auto unknown = [&](const Ints& sizes) {
    Shape shape = shape_of(sizes);
    for (Size& size : shape) {
      const Size symbol = builder.new_symbol(size == 0 ? kCountRange : *rc::gen::element(kCountRange, kInputSizeRange));
      if (*rc::gen::arbitrary<bool>()) values[symbol] = std::exchange(size, symbol);
    }
    return builder.new_value({kFloat32, shape});
  };
  const Tensor a = unknown(shapes.a);
  Shape found = (a * unknown(shapes.b)).shape();
  for (Size& size : found) size = substitute(size, [&](const Size& symbol) { return values.at(symbol); });
  RC_ASSERT(constants(found) == shapes.whole);
}

TEST(Builder, GivesNumbersTheWeakestSay) {
  ir::Graph graph;
  ir::Builder builder(graph);
  struct Case {
    DType tensor;
    Tensor number;
    DType want;
  };
  for (const auto& [tensor, number, want] : {Case{kUInt8, 3, kUInt8}, Case{kBool, 3, kInt64}, Case{kBool, true, kBool},
                                             Case{kInt64, 0.5, kFloat32}, Case{kFloat16, 0.1, kFloat16}})
    for (const Shape& shape : {Shape(), Shape{2}})
      EXPECT_EQ((builder.new_value({tensor, shape}) * number).dtype(), want) << to_string(tensor);
}

TEST(Builder, ScalesASizeInIntegersOnlyWhereFloatsWouldAgree) {
  ir::Graph graph;
  const ir::Builder builder(graph);
  const Size n = Size::symbol("n");
  EXPECT_EQ(as_size(floor(Tensor(n) * 0.6)), 3 * n / 5);
  EXPECT_TRUE(ir::is_data_dependent(as_size(floor(Tensor(n) * 0.7))));
}

TEST(FoldWeights, StreamsWhatTheNodesWouldCompute) {
  ir::Graph graph;
  ir::Builder builder(graph);
  constexpr int64_t kRows = 300;
  constexpr int64_t kColumns = 500;
  graph.body = builder.block({}, [&] {
    const Tensor scaled = counting({kRows, kColumns}, kInt32) * counting({kRows, 1}, kInt32);
    return Tensors{transpose(scaled)};
  });
  ASSERT_EQ(known_data(graph.body.results[0]), nullptr);
  fold_weights(graph);
  Ints want;
  for (int64_t column = 0; column < kColumns; ++column)
    for (int64_t row = 0; row < kRows; ++row) want.push_back((row * kColumns + column) * row);
  EXPECT_EQ(known_data(graph.body.results[0])->integers(), want);
}

}  // namespace
}  // namespace torchport
