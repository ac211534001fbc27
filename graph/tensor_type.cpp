#include "graph/tensor_type.h"

#include <algorithm>
#include <numeric>

#include "graph/error.h"

namespace torchport {
namespace {

// Whether `whole` already came of broadcasting `part` with something.
bool covers(const Size& whole, const Size& part) {
  if (whole == part) return true;
  const std::vector<Size> in = whole.operands();
  return whole.kind() == Size::Kind::kChoice && in[0] == equal(in[2], 1).bit() &&
         (covers(in[1], part) || covers(in[2], part));
}

}  // namespace

Size product(std::span<const Size> sizes) {
  return std::accumulate(sizes.begin(), sizes.end(), Size(1), std::multiplies());
}

bool is_static(std::span<const Size> sizes) { return std::ranges::all_of(sizes, &Size::is_constant); }

Ints constants(std::span<const Size> sizes) {
  Ints numbers;
  for (const Size& size : sizes) numbers.push_back(size.constant());
  return numbers;
}

Shape shape_of(std::span<const int64_t> sizes) { return {sizes.begin(), sizes.end()}; }

Size broadcast(const Size& a, const Size& b) {
  if (b == 1 || covers(a, b)) return a;
  if (a == 1 || covers(b, a)) return b;
  require(possibly(equal(a, b)) || possibly(equal(a, 1)) || possibly(equal(b, 1)), "sizes {} and {} do not broadcast",
          a, b);
  if (a.is_constant() || b.is_constant()) return a.is_constant() ? a : b;
  // Without empty axes the choice is a maximum, which simplifies far more often.
  if (a.range().min >= 1 && b.range().min >= 1) return max(a, b);
  return choose(equal(a, 1), b, a);
}

Shape broadcast(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast(b, a);
  Shape result = a;
  const size_t lead = a.size() - b.size();
  try {
    for (size_t i = 0; i < b.size(); ++i) result[lead + i] = broadcast(a[lead + i], b[i]);
  } catch (const Error&) {
    refuse("shapes {} and {} do not broadcast", a, b);
  }
  return result;
}

std::string to_string(const Shape& shape) { return "[" + join(shape, ",") + "]"; }
std::string to_string(const TensorType& type) { return to_string(type.dtype) + to_string(type.shape); }

}  // namespace torchport
