#include "writers/stablehlo/spelling.h"

#include <algorithm>
#include <cmath>

#include "graph/error.h"

namespace torchport::stablehlo {
namespace {

std::string element_type(DType dtype) {
  const int64_t bits = 8 * element_size(dtype);
  switch (dtype) {
    case kBool: return "i1";
    case kComplex64: return "complex<f32>";
    case kComplex128: return "complex<f64>";
    case kBFloat16: return "bf16";
    case kFloat8E4M3Fn: return "f8E4M3FN";
    case kFloat8E4M3Fnuz: return "f8E4M3FNUZ";
    case kFloat8E5M2: return "f8E5M2";
    case kFloat8E5M2Fnuz: return "f8E5M2FNUZ";
    default:
      require(is_floating(dtype) || is_integer(dtype), "StableHLO has no {} tensors", dtype);
      return fmt::format("{}{}", is_floating(dtype) ? "f" : is_signed(dtype) ? "i" : "ui", bits);
  }
}

// A few numbers for people to read. MLIR has no words for infinity or NaN, and a float needs its dot.
std::optional<std::string> in_decimal(const TensorData& data) {
  constexpr int64_t kMostRead = 8;
  if (data.rank() > 1 || data.numel() > kMostRead || data.dtype == kUInt64) return std::nullopt;
  if (data.dtype == kBool) return data.integers()[0] != 0 ? "true" : "false";
  if (is_integer(data.dtype)) return join(data.integers(), ", ");
  const std::vector<double> numbers = data.floats();
  if (!std::ranges::all_of(numbers, [](double number) { return std::isfinite(number); })) return std::nullopt;
  return join(numbers, ", ", [](double number) { return fmt::format("{:#}", number); });
}

void write_hex(Bytes bytes, const Sink& sink) {
  constexpr size_t kPiece = 1 << 16;
  const auto digit = [](uint8_t value) -> uint8_t { return value + (value < 10 ? '0' : 'A' - 10); };
  std::vector<uint8_t> text;
  for (size_t done = 0; done < bytes.size(); done += kPiece) {
    text.resize(2 * std::min(kPiece, bytes.size() - done));
    const uint8_t* from = bytes.data() + done;
    for (uint8_t *to = text.data(), *end = to + text.size(); to != end; ++from) {
      *to++ = digit(*from >> 4);
      *to++ = digit(*from & 15);
    }
    sink(text);
  }
}

}  // namespace

std::string spell(const TensorType& type) {
  const auto axis = [](const Size& size) { return size.is_constant() ? fmt::format("{}x", size) : "?x"; };
  return fmt::format("tensor<{}{}>", join(type.shape, "", axis), element_type(type.dtype));
}

std::string literal(std::string_view text) {
  const auto escaped = [](uint8_t byte) {
    const bool is_plain = ' ' <= byte && byte <= '~' && byte != '"' && byte != '\\';
    return is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\{:02X}", byte);
  };
  return fmt::format("\"{}\"", join(text, "", escaped));
}

std::string listed(const Ints& values) { return fmt::format("[{}]", join(values, ", ")); }

bool is_splat(const TensorData& data) {
  constexpr int64_t kMostCompared = 256;
  if (data.numel() == 0 || data.numel() > kMostCompared) return false;
  const Buffer all = data.load();
  return std::equal(all.bytes.begin() + element_size(data.dtype), all.bytes.end(), all.bytes.begin());
}

void write_elements(const TensorData& data, const Sink& sink) {
  if (data.numel() == 0) return sink(as_bytes("dense<>"));
  const TensorData shown = is_splat(data) ? data.reshape({data.numel()}).slice(0, 0, 1).reshape({}) : data;
  if (const std::optional<std::string> text = in_decimal(shown))
    return sink(as_bytes(shown.rank() == 0 ? fmt::format("dense<{}>", *text) : fmt::format("dense<[{}]>", *text)));
  sink(as_bytes("dense<\"0x"));
  shown.stream([&](Bytes piece) { write_hex(piece, sink); });
  sink(as_bytes("\">"));
}

}  // namespace torchport::stablehlo
