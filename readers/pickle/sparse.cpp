#include "readers/pickle/sparse.h"

#include <algorithm>

#include "graph/error.h"

namespace torchport {
namespace {

constexpr int64_t kMostDenseElements = int64_t{1} << 32;
constexpr int64_t kMostStoredElements = 1 << 27;
constexpr int64_t kPieceElements = 1 << 17;

// For each stored element, its row-major position in the dense tensor.
using Positions = std::function<Ints()>;

void check(bool holds) { require(holds, "a sparse tensor is corrupted: its indices do not fit its shape"); }

int64_t count_of(std::span<const int64_t> sizes) { return product(shape_of(sizes)).constant(); }

// Adds the positions of `count` elements in a row.
void add_run(Ints& positions, int64_t first, int64_t count) {
  for (int64_t i = 0; i < count; ++i) positions.push_back(first + i);
}

// `Number` is wide enough to add elements in. A complex element is `parts` numbers.
template <class Number>
void scatter(const Ints& positions, const std::vector<Number>& numbers, int64_t parts, const TensorType& dense,
             const Sink& sink) {
  std::vector<std::pair<int64_t, Number>> entries;
  for (int64_t i = 0; i < std::ssize(numbers); ++i)
    entries.emplace_back(positions[i / parts] * parts + i % parts, numbers[i]);
  std::ranges::sort(entries, {}, &std::pair<int64_t, Number>::first);
  const int64_t total = product(dense.shape).constant() * parts;
  auto next = entries.begin();
  for (int64_t start = 0; start < total; start += kPieceElements) {
    std::vector<Number> piece(std::min(kPieceElements, total - start));
    for (; next != entries.end() && next->first < start + kPieceElements; ++next) {
      Number& sum = piece[next->first - start];
      if constexpr (std::is_integral_v<Number>) __builtin_add_overflow(sum, next->second, &sum);  // Wraps.
      else sum += next->second;
    }
    TensorData::of(component_of(dense.dtype), {std::ssize(piece)}, piece).stream(sink);
  }
}

TensorData dense(const TensorData& values, const Ints& shape, std::initializer_list<TensorData> indices,
                 const Positions& find_positions) {
  check(std::ranges::all_of(shape, [](int64_t size) { return size >= 0; }) && !is_quantized(values.dtype));
  require(count_of(shape) <= kMostDenseElements, "a sparse tensor of shape [{}] is too large to be made dense",
          join(shape, ","));
  for (const TensorData& index : indices) check(is_integer(index.dtype));
  for (const TensorData& part : indices)
    require(std::max(part.numel(), values.numel()) <= kMostStoredElements,
            "a sparse tensor stores more than {} numbers", kMostStoredElements);
  const auto produce = [values, type = TensorType{values.dtype, shape_of(shape)}, find_positions](const Sink& sink) {
    const Ints positions = values.numel() == 0 ? Ints() : find_positions();
    check(std::ssize(positions) == values.numel());
    if (is_integer_or_bool(values.dtype)) scatter(positions, values.integers(), 1, type, sink);
    else scatter(positions, values.components().floats(), is_complex(values.dtype) ? 2 : 1, type, sink);
  };
  return TensorData::contiguous(values.dtype, shape,
                                computed_storage(count_of(shape) * element_size(values.dtype), produce));
}

}  // namespace

TensorData dense_from_coordinates(const TensorData& indices, const TensorData& values, const Ints& shape) {
  check(indices.rank() == 2 && indices.shape[0] <= std::ssize(shape));
  const int64_t axes = indices.shape[0];
  const int64_t count = indices.shape[1];
  const int64_t run = count_of(std::span(shape).subspan(axes));
  check(Size(count) * run == values.numel());
  return dense(values, shape, {indices}, [=] {
    const Ints coordinates = indices.integers();
    Ints positions;
    for (int64_t i = 0; i < count; ++i) {
      int64_t place = 0;
      for (int64_t axis = 0; axis < axes; ++axis) {
        const int64_t coordinate = coordinates[axis * count + i];
        check(0 <= coordinate && coordinate < shape[axis]);
        place = place * shape[axis] + coordinate;
      }
      add_run(positions, place * run, run);
    }
    return positions;
  });
}

TensorData dense_from_compressed(CompressedLayout layout, const TensorData& starts, const TensorData& places,
                                 const TensorData& values, const Ints& shape) {
  const int64_t batch_rank = starts.rank() - 1;
  check(batch_rank >= 0 && places.rank() == starts.rank() && std::ssize(shape) >= batch_rank + 2 &&
        values.rank() >= batch_rank + (layout.has_blocks ? 3 : 1));
  const int64_t batches = count_of(std::span(shape).first(batch_rank));
  const int64_t rows = shape[batch_rank];
  const int64_t columns = shape[batch_rank + 1];
  const int64_t height = layout.has_blocks ? values.shape[batch_rank + 1] : 1;
  const int64_t width = layout.has_blocks ? values.shape[batch_rank + 2] : 1;
  const int64_t run = count_of(std::span(shape).subspan(batch_rank + 2));
  const int64_t lines = starts.shape.back() - 1;
  const int64_t count = places.shape.back();
  check(Size(batches) * (lines + 1) == starts.numel() && Size(batches) * count == places.numel() &&
        Size(places.numel()) * height * width * run == values.numel());
  return dense(values, shape, {starts, places}, [=] {
    const Ints start_of = starts.integers();
    const Ints place_of = places.integers();
    Ints positions;
    for (int64_t batch = 0; batch < batches; ++batch) {
      int64_t line = 0;
      for (int64_t i = 0; i < count; ++i) {
        while (line < lines && start_of[batch * (lines + 1) + line + 1] <= i) ++line;
        const int64_t place = place_of[batch * count + i];
        const auto [row, column] = layout.by_column ? std::pair(place, line) : std::pair(line, place);
        check(place >= 0 && row < rows / height && column < columns / width);
        for (int64_t down = 0; down < height; ++down)
          add_run(positions, ((batch * rows + row * height + down) * columns + column * width) * run, width * run);
      }
    }
    return positions;
  });
}

}  // namespace torchport
