// What each elementwise function gives on known floats, integers and sizes.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>

#include "lowering/ir/ops/elementwise.h"

namespace torchport::ir {
namespace {

using enum Function;

// The functions that are written alike for floats and integers.
template <class T>
T compare_or_pick(Function function, T a, T b, T c) {
  switch (function) {
    case kMax: return std::isnan(b) ? b : std::max(a, b);
    case kMin: return std::isnan(b) ? b : std::min(a, b);
    case kClamp: return compare_or_pick(kMin, compare_or_pick(kMax, a, b, c), c, c);
    case kRelu: return std::max<T>(a, 0);
    case kSign: return (a > 0) - (a < 0);
    case kEqual: return a == b;
    case kLess: return a < b;
    case kLessEqual: return a <= b;
    case kSelect: return a != 0 ? b : c;
    default: refuse("`{}` cannot be computed ahead of time", info(function).name);
  }
}

double compute(Function function, double a, double b, double c) {
  switch (function) {
    case kNeg: return -a;
    case kAbs: return std::abs(a);
    case kFloor: return std::floor(a);
    case kCeil: return std::ceil(a);
    case kSqrt: return std::sqrt(a);
    case kExp: return std::exp(a);
    case kLog: return std::log(a);
    case kSin: return std::sin(a);
    case kCos: return std::cos(a);
    case kTan: return std::tan(a);
    case kAsin: return std::asin(a);
    case kAcos: return std::acos(a);
    case kAtan: return std::atan(a);
    case kTanh: return std::tanh(a);
    case kErf: return std::erf(a);
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kDiv: return a / b;
    case kPow: return std::pow(a, b);
    case kRound: return std::nearbyint(a);
    case kReciprocal: return 1 / a;
    case kRsqrt: return 1 / std::sqrt(a);
    case kExpm1: return std::expm1(a);
    case kLog1p: return std::log1p(a);
    case kSinh: return std::sinh(a);
    case kCosh: return std::cosh(a);
    case kAsinh: return std::asinh(a);
    case kAcosh: return std::acosh(a);
    case kAtanh: return std::atanh(a);
    case kIsNan: return std::isnan(a) ? 1 : 0;
    case kIsInf: return std::isinf(a) ? 1 : 0;
    case kSigmoid: return 1 / (1 + std::exp(-a));
    case kSilu: return a / (1 + std::exp(-a));
    case kSoftplus: return std::max(a, 0.0) + std::log1p(std::exp(-std::abs(a)));
    case kMish: return a * std::tanh(compute(kSoftplus, a, b, c));
    case kGelu: return a / 2 * (1 + std::erf(a / std::numbers::sqrt2));
    case kGeluTanh: return a / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (a + 0.044715 * a * a * a)));
    case kHardSigmoid: return std::clamp(a / 6 + 0.5, 0.0, 1.0);
    case kHardSwish: return a * compute(kHardSigmoid, a, b, c);
    case kLeakyRelu: return a < 0 ? a * b : a;
    case kElu: return a < 0 ? b * std::expm1(a) : a;
    case kFmod: return std::fmod(a, b);
    case kRemainder: return std::fmod(a, b) != 0 && (a < 0) != (b < 0) ? std::fmod(a, b) + b : std::fmod(a, b);
    case kFloorDiv:
      return b == 0 ? a / b
                    : std::nearbyint((a - std::fmod(a, b)) / b) - (std::fmod(a, b) != 0 && (a < 0) != (b < 0) ? 1 : 0);
    case kAtan2: return std::atan2(a, b);
    default: return compare_or_pick(function, a, b, c);
  }
}

int64_t power(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;
  for (uint64_t square = base, bits = exponent; bits != 0; bits >>= 1, square *= square)
    if ((bits & 1) != 0) result *= square;
  return static_cast<int64_t>(result);
}

int64_t compute(Function function, int64_t a, int64_t b, int64_t c) {
  const uint64_t wrapping = a;
  switch (function) {
    case kNeg: return static_cast<int64_t>(-wrapping);
    case kAbs: return a < 0 ? static_cast<int64_t>(-wrapping) : a;
    case kAdd: return static_cast<int64_t>(wrapping + b);
    case kSub: return static_cast<int64_t>(wrapping - b);
    case kMul: return static_cast<int64_t>(wrapping * b);
    case kFloorDiv: return (Size(a) / b).constant();
    case kRemainder: return (Size(a) % b).constant();
    case kDiv: return (a < 0) != (b < 0) ? ceil_div(a, b).constant() : (Size(a) / b).constant();
    case kFmod: return a - compute(kDiv, a, b, c) * b;
    case kPow: return power(a, b);
    case kNot: return 1 - a;
    case kBitNot: return ~a;
    case kAnd:
    case kBitAnd: return a & b;
    case kOr:
    case kBitOr: return a | b;
    case kXor:
    case kBitXor: return a ^ b;
    default: return compare_or_pick(function, a, b, c);
  }
}

template <class T>
TensorData compute_all(Function function, Constants in, const TensorType& out,
                       std::vector<T> (TensorData::*read)() const) {
  const Ints shape = constants(out.shape);
  std::vector<std::vector<T>> columns;
  for (const TensorData& operand : in) columns.push_back((operand.broadcast_to(shape).*read)());
  std::vector<T>& results = columns[0];
  for (size_t i = 0; i < results.size(); ++i)
    results[i] = compute(function, columns[0][i], columns[1 % in.size()][i], columns.back()[i]);
  return TensorData::of(out.dtype, shape, results);
}

// Whole weights are scaled and shifted, so that case does not go through doubles.
template <class Arithmetic>
TensorData compute_floats(Constants in, const Ints& shape, Arithmetic arithmetic) {
  using Lanes = float __attribute__((vector_size(16)));
  const Buffer left = in[0].broadcast_to(shape).load();
  const Buffer right = in[1].broadcast_to(shape).load();
  std::vector<uint8_t> bytes(left.bytes.size());
  const auto compute_at = [&](size_t at, size_t width) {
    Lanes a{};
    Lanes b{};
    std::memcpy(&a, left.bytes.data() + at, width);
    std::memcpy(&b, right.bytes.data() + at, width);
    a = arithmetic(a, b);
    std::memcpy(bytes.data() + at, &a, width);
  };
  const size_t whole = bytes.size() / sizeof(Lanes) * sizeof(Lanes);
  for (size_t at = 0; at < whole; at += sizeof(Lanes)) compute_at(at, sizeof(Lanes));
  if (whole < bytes.size()) compute_at(whole, bytes.size() % sizeof(Lanes));
  return TensorData::contiguous(kFloat32, shape, storage_of(Buffer::owning(std::move(bytes))));
}

}  // namespace

TensorData Elementwise::fold(Constants in, const TensorType& out) const {
  if (out.dtype == kFloat32 && function == kMul) return compute_floats(in, constants(out.shape), std::multiplies());
  if (out.dtype == kFloat32 && function == kAdd) return compute_floats(in, constants(out.shape), std::plus());
  if (is_floating(in.back().dtype)) return compute_all(function, in, out, &TensorData::floats);
  return compute_all(function, in, out, &TensorData::integers);
}

std::optional<Size> apply_to_sizes(Function function, const Size& a, const Size& b, const Size& c) {
  switch (function) {
    case kNeg: return -a;
    case kAbs: return max(a, -a);
    case kAdd: return a + b;
    case kSub: return a - b;
    case kMul: return a * b;
    case kFloorDiv: return a / b;
    case kRemainder: return a % b;
    case kDiv: return certainly((a >= 0) & (b >= 0)) ? std::optional(a / b) : std::nullopt;
    case kFmod: return certainly((a >= 0) & (b >= 0)) ? std::optional(a % b) : std::nullopt;
    case kPow: return b == 2 ? std::optional(a * a) : std::nullopt;
    case kRelu: return max(a, 0);
    case kOr:
    case kMax: return max(a, b);
    case kAnd:
    case kMin: return min(a, b);
    case kClamp: return min(max(a, b), c);
    case kNot: return (!Condition(a)).bit();
    case kXor: return (!equal(a, b)).bit();
    case kEqual: return equal(a, b).bit();
    case kLess: return (a < b).bit();
    case kLessEqual: return (a <= b).bit();
    case kSelect: return choose(Condition(a), b, c);
    default: return std::nullopt;
  }
}

}  // namespace torchport::ir
