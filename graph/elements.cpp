#include "graph/elements.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "graph/error.h"

namespace torchport {
namespace {

static_assert(std::endian::native == std::endian::little, "tensors are used as the files store them");

// Which bit patterns of a narrow float are not ordinary numbers.
enum class Specials : uint8_t { kIeee, kNanAtTop, kNanAtMinusZero };

// The floats that C++20 has no type for.
template <class Bits, int kMantissa, int kBias, Specials kSpecials>
struct NarrowFloat {
  static constexpr unsigned kSign = 1U << (8 * sizeof(Bits) - 1);
  static constexpr unsigned kTopExponent = (kSign - 1) >> kMantissa << kMantissa;
  static constexpr unsigned kNan = kSpecials == Specials::kNanAtMinusZero ? kSign : kSign - 1;
  static constexpr unsigned kOverflow = kSpecials == Specials::kIeee ? kTopExponent : kNan;
  static constexpr int kDropped = 52 - kMantissa;
  static constexpr uint64_t kRebias = uint64_t{1023 - kBias} << kMantissa;
  // The last digit of this double is worth the least subnormal, so adding it rounds to a count of those.
  static constexpr auto kRounder = std::bit_cast<double>(uint64_t{1023 + kDropped + 1 - kBias} << 52);

  NarrowFloat() = default;

  explicit NarrowFloat(double value) {
    const uint64_t wide = std::bit_cast<uint64_t>(std::abs(value));
    const uint64_t nearest_even = (wide + (uint64_t{1} << (kDropped - 1)) - 1 + ((wide >> kDropped) & 1)) >> kDropped;
    const bool is_subnormal = (wide >> kDropped) < kRebias + (1U << kMantissa);
    const uint64_t steps = std::bit_cast<uint64_t>(std::abs(value) + kRounder) - std::bit_cast<uint64_t>(kRounder);
    const uint64_t magnitude = is_subnormal ? steps : nearest_even - kRebias;
    const bool has_sign = std::signbit(value) && (magnitude != 0 || kSpecials != Specials::kNanAtMinusZero);
    bits = std::isnan(value) ? kNan : std::min<uint64_t>(magnitude, kOverflow) | (has_sign ? kSign : 0);
  }

  explicit operator double() const {
    const unsigned magnitude = bits & (kSign - 1);
    double value = std::bit_cast<double>((magnitude + kRebias) << kDropped);
    if (magnitude < (1U << kMantissa)) value = magnitude * (kRounder * 0x1p-52);
    if (kSpecials == Specials::kIeee && magnitude == kTopExponent) value = std::numeric_limits<double>::infinity();
    else if (bits == kNan || magnitude >= kOverflow) value = std::numeric_limits<double>::quiet_NaN();
    return (bits & kSign) != 0 ? -value : value;
  }

  Bits bits;
};

// A file may hold any byte where a bool should be.
struct Boolean {
  Boolean() = default;
  explicit Boolean(double value) : byte(value != 0 ? 1 : 0) {}
  explicit operator double() const { return byte != 0 ? 1 : 0; }
  uint8_t byte;
};

template <class To, class From>
To convert(From value) {
  if constexpr (std::is_integral_v<From> && std::is_arithmetic_v<To>) {
    return static_cast<To>(value);
  } else if constexpr (std::is_integral_v<To>) {
    const auto real = static_cast<double>(value);  // Out of range, C++ promises nothing; this is what x86 gives.
    return static_cast<To>(std::abs(real) < 0x1p63 ? static_cast<int64_t>(real) : std::numeric_limits<int64_t>::min());
  } else {
    return static_cast<To>(static_cast<double>(value));
  }
}

template <class From, class To>
void convert_run(const void* from, void* to, size_t count) {
  for (size_t i = 0; i < count; ++i) {
    From value;
    std::memcpy(&value, static_cast<const uint8_t*>(from) + i * sizeof(From), sizeof(From));
    const To result = convert<To>(value);
    std::memcpy(static_cast<uint8_t*>(to) + i * sizeof(To), &result, sizeof(To));
  }
}

using Run = void (*)(const void*, void*, size_t);

// Every conversion goes through `Wide`, which holds any value of both types.
template <class Wide>
std::pair<Run, Run> widen_and_narrow(DType dtype) {
  const auto runs = []<class T>(T) { return std::pair<Run, Run>(convert_run<T, Wide>, convert_run<Wide, T>); };
  using enum Specials;
  switch (dtype) {
    case kBool: return runs(Boolean());
    case kUInt8: return runs(uint8_t());  // NOLINT(bugprone-branch-clone): they differ in type.
    case kUInt16: return runs(uint16_t());
    case kUInt32: return runs(uint32_t());
    case kUInt64: return runs(uint64_t());
    case kInt8: return runs(int8_t());
    case kInt16: return runs(int16_t());
    case kInt32: return runs(int32_t());
    case kInt64: return runs(int64_t());
    case kFloat32: return runs(float());
    case kFloat64: return runs(double());
    case kFloat16: return runs(NarrowFloat<uint16_t, 10, 15, kIeee>());
    case kBFloat16: return runs(NarrowFloat<uint16_t, 7, 127, kIeee>());
    case kFloat8E5M2: return runs(NarrowFloat<uint8_t, 2, 15, kIeee>());
    case kFloat8E4M3Fn: return runs(NarrowFloat<uint8_t, 3, 7, kNanAtTop>());
    case kFloat8E5M2Fnuz: return runs(NarrowFloat<uint8_t, 2, 16, kNanAtMinusZero>());
    case kFloat8E4M3Fnuz: return runs(NarrowFloat<uint8_t, 3, 8, kNanAtMinusZero>());
    default: refuse("{} elements are not real numbers", dtype);
  }
}

template <class Wide>
void convert_through(Bytes from, DType from_dtype, uint8_t* to, DType to_dtype) {
  const Run widen = widen_and_narrow<Wide>(from_dtype).first;
  const Run narrow = widen_and_narrow<Wide>(to_dtype).second;
  const size_t from_width = element_size(from_dtype);
  const size_t to_width = element_size(to_dtype);
  const size_t total = from.size() / from_width;
  std::array<Wide, 512> wide;
  for (size_t start = 0; start < total; start += wide.size()) {
    const size_t count = std::min(wide.size(), total - start);
    widen(from.data() + start * from_width, wide.data(), count);
    narrow(wide.data(), to + start * to_width, count);
  }
}

}  // namespace

void convert_elements(Bytes from, DType from_dtype, uint8_t* to, DType to_dtype) {
  if (is_integer(from_dtype) && is_integer(to_dtype)) convert_through<int64_t>(from, from_dtype, to, to_dtype);
  else convert_through<double>(from, from_dtype, to, to_dtype);
}

}  // namespace torchport
