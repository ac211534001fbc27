// Operators that make a tensor from numbers alone.
#include "lowering/aten/tensor/factories.h"

#include <algorithm>
#include <numbers>

#include "lowering/aten/python/sequences.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/sorting.h"
#include "lowering/ir/build/special.h"

namespace torchport {
namespace {

void lower_filled(Registry& lower) {
  // Nobody may rely on what `empty` holds.
  for (const auto& [name, value] : {std::pair{"zeros", 0}, {"ones", 1}, {"empty", 0}}) {
    lower(factory(fmt::format("aten::{}(int[] size", name)),
          [value](const Shape& size, MaybeDType dtype) { return full(size, value, dtype.value_or(kFloat32)); });
    lower(factory(fmt::format("aten::{}_like(Tensor self", name)), [value](View* self, MaybeDType dtype) {
      return full(self->type.shape, value, dtype.value_or(self->type.dtype));
    });
    lower(factory(fmt::format("aten::new_{}(Tensor self, int[] size", name)),
          [value](View* self, const Shape& size, MaybeDType dtype) {
            return full(size, value, dtype.value_or(self->type.dtype));
          });
  }
  lower(factory("aten::full(int[] size, Scalar fill_value"), [](const Shape& size, Tensor value, MaybeDType dtype) {
    return full(size, value, dtype.value_or(is_complex(value.dtype()) ? kComplex64 : kFloat32));
  }).before_version = 5;
  lower(factory("aten::full(int[] size, Scalar fill_value"), [](const Shape& size, Tensor value, MaybeDType dtype) {
    return full(size, value, dtype.value_or(as_tensor(value).dtype()));
  });
  lower(factory("aten::full_like(Tensor self, Scalar fill_value"), [](View* self, Tensor value, MaybeDType dtype) {
    return full(self->type.shape, value, dtype.value_or(self->type.dtype));
  });
  lower(factory("aten::new_full(Tensor self, int[] size, Scalar fill_value"),
        [](View* self, const Shape& size, Tensor value, MaybeDType dtype) {
          return full(size, value, dtype.value_or(self->type.dtype));
        });
  lower(factory("aten::scalar_tensor|prims::scalar_tensor(Scalar s"),
        [](Tensor value, MaybeDType dtype) { return cast(value, dtype.value_or(kFloat32)); });

  lower(factory("aten::empty_strided(int[] size, int[] stride"),
        [](const Shape& size, const Shape& stride, MaybeDType dtype) {
          return make_view(zeros(size, dtype.value_or(kFloat32)), Layout::of(size, stride));
        });
  lower(factory("aten::new_empty_strided(Tensor self, int[] size, int[] stride"),
        [](View* self, const Shape& size, const Shape& stride, MaybeDType dtype) {
          return make_view(zeros(size, dtype.value_or(self->type.dtype)), Layout::of(size, stride));
        });
  lower(factory("aten::empty_permuted(int[] size, int[] physical_layout"),
        [](const Shape& size, const Ints& order, MaybeDType dtype) {
          const Layout layout = std::ranges::is_sorted(order) ? Layout() : Layout::unknown();
          return make_view(zeros(size, dtype.value_or(kFloat32)), layout);
        });

  lower("aten::fill|prims::fill(Tensor self, Scalar value) -> Tensor",
        [](View* self, Tensor value) { return full(self->type.shape, value, self->type.dtype); });
  lower("aten::zero(Tensor self) -> Tensor", [](View* self) { return zeros(self->type.shape, self->type.dtype); });
}

// Adds the items of nested lists to `leaves`, and checks that they form a block of this `shape`.
void collect(const Value& data, std::span<const int64_t> shape, std::vector<Value>& leaves) {
  if (shape.empty()) return leaves.push_back(data);
  require(std::ssize(items_of(data)) == shape[0], "the rows of a tensor differ in length");
  for (const Value& item : items_of(data)) collect(item, shape.subspan(1), leaves);
}

Tensor tensor_from(const Value& data, MaybeDType dtype) {
  constexpr size_t kHighestRank = 64;
  Ints shape;
  for (Value row = data; row.is<Cell*>() && shape.size() < kHighestRank;
       row = shape.back() > 0 ? items_of(row)[0] : Value())
    shape.push_back(std::ssize(items_of(row)));
  Size rows = 1;
  for (const int64_t length : shape) rows = checked_length(rows * length);
  std::vector<Value> leaves;
  collect(data, shape, leaves);
  if (leaves.empty()) {
    if (!dtype) throw Error("the dtype of a tensor made from an empty list is not known").help("give it a `dtype`");
    return zeros(shape_of(shape), *dtype);
  }

  const DType wanted = dtype.value_or(as_tensor(from_value<Tensor>(leaves[0])).dtype());
  const Value flat = list_or_tuple_of(leaves, false);
  if (std::ranges::all_of(leaves, &Value::is<Size>))
    return cast(tensor_of_sizes(from_value<Shape>(flat), shape), wanted);
  if (std::ranges::all_of(leaves, &Value::is<double>) && !is_complex(wanted))
    return constant(TensorData::of(wanted, shape, from_value<std::vector<double>>(flat)));
  Tensors numbers = from_value<Tensors>(flat);
  for (Tensor& number : numbers) number = cast(number, wanted);
  return reshape(stack(numbers, 0), shape_of(shape));
}

void lower_literals(Registry& lower) {
  constexpr std::string_view kOptions = "*, ScalarType? dtype=None, Device? device=None, bool requires_grad=False";
  lower(fmt::format("aten::tensor|as_tensor(t[] data, {}) -> Tensor", kOptions), tensor_from);
  lower(fmt::format("aten::tensor|as_tensor(number t, {}) -> Tensor", kOptions), tensor_from);
  lower(fmt::format("aten::as_tensor(Tensor data, {}) -> Tensor", kOptions), [](View* data, MaybeDType dtype) {
    return dtype.value_or(data->type.dtype) == data->type.dtype ? data : make_view(cast(data->read(), dtype));
  });
}

// `count` numbers from `start`. As in PyTorch, those for a float dtype are worked out in float64.
Tensor progression(const Size& count, Tensor start, Tensor step, DType dtype) {
  const auto is_whole = [](Tensor x) {
    const optional<double> number = known_number(x);
    return is_integer(x.dtype()) ||
           (number && *number == static_cast<double>(static_cast<int32_t>(std::clamp(*number, -1e9, 1e9))));
  };
  const DType working = is_integer(dtype) || (is_whole(start) && is_whole(step)) ? kInt64 : kFloat64;
  const Tensor distances = iota(count, working) * cast(step, working);
  return cast(distances + cast(start, working), dtype);
}

Tensor arange(Tensor start, Tensor end, Tensor step, MaybeDType dtype) {
  require(known_number(step) != 0, "the step of a range cannot be zero");
  if (is_integer_or_bool(result_type({start, end, step}))) {
    const Size first = as_size(start);
    const Size span = as_size(end) - first;
    return progression(max(ceil_div(span, as_size(step)), 0), start, step, dtype.value_or(kInt64));
  }
  const Tensor last = cast(end, kFloat64);
  return progression(max(as_size(ceil((last - start) / step)), 0), start, step, dtype.value_or(kFloat32));
}

// Each half is measured from its own end, so that both ends are exact.
Tensor evenly_spaced(Tensor start, Tensor end, const Size& steps, DType dtype) {
  const Tensor from = cast(start, dtype);
  const Tensor to = cast(end, dtype);
  const Tensor step = (to - from) / max(steps - 1, 1);
  const Tensor index = iota(steps);
  const Tensor is_early = index < max(steps / 2, 1);
  const Tensor nearer_end = where(is_early, from, to);
  return nearer_end + step * cast(where(is_early, index, index - (steps - 1)), dtype);
}

Tensor spaced(Tensor start, Tensor end, const optional<Size>& steps, optional<double> base, MaybeDType dtype) {
  constexpr int64_t kStepsInOldFiles = 100;
  const DType wanted = dtype.value_or(is_complex(result_type({start, end})) ? kComplex64 : kFloat32);
  const DType working = promote(wanted, base || is_integer(wanted) ? kFloat64 : kFloat32);
  const Tensor from = cast(start, wanted);
  const Tensor points = evenly_spaced(from, cast(end, wanted), steps.value_or(kStepsInOldFiles), working);
  return cast(base ? pow(*base, points) : points, wanted);
}

// How many cells of a matrix lie on or below a diagonal: a triangle, less the corners that stick out.
Size cells_up_to(const Size& diagonal, const Size& rows, const Size& columns) {
  const Size last = max(min(diagonal, columns), -rows);
  const auto triangle = [&](const Size& more) { return max(last + more, 0) * (max(last + more, 0) + 1) / 2; };
  return triangle(rows) - triangle(0) - triangle(rows - columns);
}

Tensor tril_indices(const Size& rows, const Size& columns, const Size& offset, MaybeDType dtype) {
  return cast(first_nonzero(diagonal_offsets(rows, columns) <= offset, cells_up_to(offset, rows, columns)), dtype);
}

Tensor triu_indices(const Size& rows, const Size& columns, const Size& offset, MaybeDType dtype) {
  return cast(first_nonzero(diagonal_offsets(rows, columns) >= offset, cells_up_to(-offset, columns, rows)), dtype);
}

// Longer overloads come first, since a dtype is also an int.
void lower_ranges(Registry& lower) {
  lower(factory("aten::arange.start_step(Scalar start, Scalar end, Scalar step=1"), arange);
  lower(factory("aten::arange.start(Scalar start, Scalar end"),
        [](Tensor start, Tensor end, MaybeDType dtype) { return arange(start, end, 1, dtype); });
  lower(factory("aten::arange(Scalar end"), [](Tensor end, MaybeDType dtype) { return arange(0, end, 1, dtype); });
  lower(factory("aten::range.step(Scalar start, Scalar end, Scalar step=1"),
        [](Tensor start, Tensor end, Tensor step, MaybeDType dtype) {
          return progression(as_size((cast(end, kFloat64) - start) / step) + 1, start, step, dtype.value_or(kFloat32));
        });
  lower(
      "prims::iota(int length, *, int start, int step, ScalarType dtype, Device device, bool requires_grad) -> Tensor",
      progression);
  lower(factory("aten::linspace(Scalar start, Scalar end, int? steps=None"),
        [](Tensor start, Tensor end, const optional<Size>& steps, MaybeDType dtype) {
          return spaced(start, end, steps, {}, dtype);
        });
  lower(factory("aten::logspace(Scalar start, Scalar end, int? steps=None, float base=10.0"), spaced);

  const auto eye = [](const Size& rows, const Size& columns, MaybeDType dtype) {
    const Tensor row = unsqueeze(iota(rows), 1);
    return cast(row == iota(columns), dtype.value_or(kFloat32));
  };
  lower(factory("aten::eye.m(int n, int m"), eye);
  lower(factory("aten::eye(int n"), [=](const Size& n, MaybeDType dtype) { return eye(n, n, dtype); });
  lower(factory("aten::tril_indices(int row, int col, int offset=0"), tril_indices);
  lower(factory("aten::triu_indices(int row, int col, int offset=0"), triu_indices);
}

// `shape` says how high the window is, at places that run from 0 to 1.
Tensor window(const Size& length, bool periodic, MaybeDType dtype, const std::function<Tensor(Tensor)>& shape) {
  const Tensor place =
      iota(length, promote(dtype.value_or(kFloat32), kFloat32)) / max(periodic ? length : length - 1, 1);
  return cast(masked_fill(shape(place), equal(length, 1), 1), dtype.value_or(kFloat32));
}

Tensor wave(Tensor place, double turns) { return cos(place * (2 * std::numbers::pi * turns)); }

void lower_windows(Registry& lower) {
  using Profile = Tensor (*)(Tensor place);
  for (const auto& [name, shape] : std::initializer_list<std::pair<const char*, Profile>>{
           {"hann", [](Tensor x) { return 0.5 - 0.5 * wave(x, 1); }},
           {"hamming", [](Tensor x) { return 0.54 - 0.46 * wave(x, 1); }},
           {"blackman", [](Tensor x) { return 0.42 - 0.5 * wave(x, 1) + 0.08 * wave(x, 2); }},
           {"bartlett", [](Tensor x) { return 1 - abs(2 * x - 1); }},
       }) {
    lower(factory(fmt::format("aten::{}_window.periodic(int window_length, bool periodic", name)),
          [shape](const Size& length, bool periodic, MaybeDType dtype) {
            return window(length, periodic, dtype, shape);
          });
    lower(factory(fmt::format("aten::{}_window(int window_length", name)),
          [shape](const Size& length, MaybeDType dtype) { return window(length, true, dtype, shape); });
  }
  lower(factory(
            "aten::hamming_window.periodic_alpha_beta(int window_length, bool periodic, float alpha, float beta=0.46"),
        [](const Size& length, bool periodic, Tensor alpha, Tensor beta, MaybeDType dtype) {
          return window(length, periodic, dtype, [&](Tensor x) { return alpha - beta * wave(x, 1); });
        });
  lower(factory("aten::kaiser_window(int window_length, bool periodic=True, float beta=12.0"),
        [](const Size& length, bool periodic, Tensor beta, MaybeDType dtype) {
          return window(length, periodic, dtype, [&](Tensor x) {
            const Tensor peak = cast(beta, x.dtype());
            const Tensor height = peak * 2 * sqrt(x * (1 - x));
            const Tensor ratio = scaled_bessel_i(0, height) / scaled_bessel_i(0, peak);
            return ratio * exp(abs(height) - abs(peak));
          });
        });
}

}  // namespace

void lower_factories(Registry& lower) {
  lower_filled(lower);
  lower_literals(lower);
  lower_ranges(lower);
  lower_windows(lower);
}

}  // namespace torchport
