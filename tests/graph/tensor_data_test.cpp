#include "graph/tensor_data.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>

#include "graph/error.h"

namespace torchport {
namespace {

TensorData counting() { return TensorData::of(kInt32, {2, 3}, Ints{0, 1, 2, 3, 4, 5}); }

TEST(TensorData, ViewsReadInRowMajorOrder) {
  EXPECT_EQ(counting().permute({1, 0}).integers(), (Ints{0, 3, 1, 4, 2, 5}));
  EXPECT_EQ(counting().slice(1, 2, 2, -2).integers(), (Ints{2, 0, 5, 3}));
  EXPECT_EQ(counting().slice(0, 1, 1).broadcast_to({2, 1, 3}).integers(), (Ints{3, 4, 5, 3, 4, 5}));
  EXPECT_EQ(counting().permute({1, 0}).reshape({6}).slice(0, 1, 2).cast(kFloat16).floats(), (std::vector{3.0, 1.0}));
}

TEST(TensorData, RefusesToReachOutsideItsStorage) {
  const auto storage = counting().storage;
  EXPECT_THROW(TensorData::strided(kInt32, {2, 3}, {3, 1}, 1, storage), Error);
  EXPECT_THROW(TensorData::strided(kInt32, {2}, {-1}, 1, storage), Error);
  EXPECT_THROW(TensorData::strided(kInt32, {1LL << 40, 1LL << 40}, {0, 0}, 0, storage), Error);
  EXPECT_EQ(TensorData::strided(kInt32, {0, 3}, {3, 1}, 99, storage).numel(), 0);
}

TEST(TensorData, RoundsToNarrowFloatsAsPyTorchDoes) {
  struct Case {
    DType dtype;
    double given, want;
  };
  for (auto [dtype, given, want] : {
           Case{kFloat16, 0.1, 0.0999755859375},
           Case{kFloat16, 2049, 2048},
           Case{kFloat16, 1e-7, 0x1p-23},
           Case{kFloat16, -70000, -INFINITY},
           Case{kBFloat16, 0.3, 0.30078125},
           Case{kFloat8E4M3Fn, 440, 448},
           Case{kFloat8E4M3Fnuz, -1.7, -1.75},
           Case{kFloat8E5M2, 113, 112},
           Case{kBool, -0.5, 1},
           Case{kInt8, -2.9, -2},
       })
    EXPECT_EQ(TensorData::of(dtype, {}, std::vector{given}).floats()[0], want) << to_string(dtype) << " " << given;
}

TEST(TensorData, StreamsWideViewsOfSmallAndLargeStorages) {
  constexpr int64_t kRows = 512;  // Transposed, these are spaced out for the cache.
  constexpr int64_t kColumns = 530;
  for (const size_t padding : {0, 49 << 20}) {
    std::vector<uint8_t> bytes(kRows * kColumns * 4 + padding);
    auto* numbers = reinterpret_cast<int32_t*>(bytes.data());
    std::iota(numbers, numbers + kRows * kColumns, 0);
    const auto matrix = TensorData::contiguous(kInt32, {kRows, kColumns}, storage_of(Buffer::owning(std::move(bytes))));
    for (const TensorData& view :
         {matrix.permute({1, 0}), matrix.slice(0, 2, 403).permute({1, 0}), matrix.slice(1, 3, 100),
          matrix.slice(1, 500, 90, -2), matrix.slice(1, 7, 1).broadcast_to({kRows, 37})}) {
      Ints want;
      for (int64_t row = 0; row < view.shape[0]; ++row)
        for (int64_t column = 0; column < view.shape[1]; ++column)
          want.push_back(view.offset + row * view.strides[0] + column * view.strides[1]);
      EXPECT_TRUE(view.integers() == want) << join(view.strides, ",");
    }
  }
}

}  // namespace
}  // namespace torchport
