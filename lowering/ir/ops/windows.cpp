#include "lowering/ir/ops/windows.h"

#include "lowering/ir/build/formulas.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/reductions.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"

namespace torchport::ir {
namespace {

void require_fit(const Window& window, Tensor image) {
  require(image.rank() == window.rank() + 2, "a {}-D window cannot slide over {}", window.rank(), image.type());
  for (const Shape* sizes : {&window.kernel, &window.stride, &window.dilation, &window.before, &window.after})
    require(std::ssize(*sizes) == window.rank(), "{} does not suit a {}-D window", *sizes, window.rank());
  for (const Size& size : joined(joined(window.kernel, window.stride), window.dilation))
    require(possibly(size > 0), "the size, stride and dilation of a window must be positive");
}

// Puts `stride - 1` zeros between neighbours.
Tensor spaced_out(Tensor x, int64_t axis, const Size& stride) {
  const Tensor spaced = flatten(pad_axis(unsqueeze(x, axis + 1), axis + 1, 0, stride - 1), axis, axis + 1);
  return slice(spaced, axis, 0, spaced.size(axis) - (stride - 1));
}

Tensor convolve_transposed(const Convolution& op, Tensor x, Tensor weight) {
  for (int64_t axis = 0; axis < op.window.rank(); ++axis) x = spaced_out(x, axis + 2, op.window.stride[axis]);
  const auto [window, mirrored] = op.as_ordinary(weight);
  return emit(Convolution{window.without_padding(), op.groups}, {window.padded(x, 0), mirrored});
}

Tensor convolve(const Convolution& op, Tensor x, Tensor weight) {
  const Tensor patches = op.window.patches(x, 0);
  const Shape grid = part_of(patches.shape(), 2, -1);
  const Size depth = product(part_of(weight.shape(), 1));
  const Tensor columns = reshape(move_axis(patches, -1, 2), {x.size(0), op.groups, depth, product(grid)});
  const Tensor rows = reshape(weight, {op.groups, weight.size(0) / op.groups, depth});
  return reshape(matmul(rows, columns), joined({x.size(0), weight.size(0)}, grid));
}

}  // namespace

Window Window::tiles(const Shape& kernel) { return Window{kernel, kernel, Shape(kernel.size(), 1)}.without_padding(); }

Fields Window::fields(Fields others) {
  others.insert(
      others.end(),
      {{"kernel", &kernel}, {"stride", &stride}, {"dilation", &dilation}, {"before", &before}, {"after", &after}});
  return others;
}

Shape Window::pads() const { return joined(before, after); }

bool Window::has_padding() const { return pads() != Shape(2 * rank(), 0); }

bool Window::has_narrow_padding() const {
  for (int64_t axis = 0; axis < rank(); ++axis)
    if (possibly(max(before[axis], after[axis]) >= kernel[axis])) return false;
  return is_static(pads());
}

Window Window::without_padding() const { return {kernel, stride, dilation, Shape(rank(), 0), Shape(rank(), 0)}; }

bool Window::covers(Tensor image) const {
  return kernel == part_of(image.shape(), 2) && dilation == Shape(rank(), 1) && !has_padding();
}

Shape Window::count_in(Tensor image) const {
  require_fit(*this, image);
  Shape counts;
  for (int64_t axis = 0; axis < rank(); ++axis) {
    counts.push_back((image.size(axis + 2) + before[axis] + after[axis] - span(axis)) / stride[axis] + 1);
    require(possibly(counts.back() > 0), "{} is too small for a window of {}", image.type(), kernel);
  }
  return counts;
}

Tensor Window::padded(Tensor image, Tensor fill) const {
  return pad(image, joined({0, 0}, before), joined({0, 0}, after), fill);
}

Tensor Window::patches(Tensor image, Tensor fill) const {
  if (covers(image))
    return reshape(image, joined(part_of(image.shape(), 0, 2), joined(Shape(rank(), 1), {product(kernel)})));
  const Shape counts = count_in(image);
  Tensors cells;
  for (int64_t axis = 0; axis < rank(); ++axis)
    cells.push_back(window_positions(counts[axis], kernel[axis], stride[axis], dilation[axis]));
  return patches_at(padded(image, fill), cells);
}

Tensor patches_at(Tensor image, const Tensors& cells) {
  for (int64_t axis = 0; axis < std::ssize(cells); ++axis)
    image = move_axis(take(image, axis + 2, cells[axis]), axis + 3, -1);
  return flatten(image, -std::ssize(cells));
}

Tensor cell_numbers(Tensor image) {
  const Shape space = part_of(image.shape(), 2);
  return reshape(iota(product(space)), joined({1, 1}, space));
}

Tensor number_of_largest(Tensor patches, Tensor numbers) {
  const Tensor is_largest = (patches == reduce_max(patches, {-1}, kKeepDims)) | is_nan(patches);
  return reduce_min(where(is_largest, numbers, kCountRange.max), {-1});
}

TensorType Convolution::infer(Operands in) const {
  require_operands(in, 2, 3);
  require_same_dtype(in);
  const Tensor x = in[0];
  const Tensor weight = in[1];
  require_fit(window, x);
  require(possibly(groups > 0) && part_of(weight.shape(), 2) == window.kernel &&
              possibly(equal(weight.size(0) % groups, 0)),
          "{} is not the weight of a {}-D convolution in {} groups", weight.type(), window.rank(), groups);
  const Size taken = transposed ? weight.size(0) : weight.size(1) * groups;
  if (!possibly(equal(taken, x.size(1)))) {
    throw Error("the weight takes {} channels but the input has {}", taken, x.size(1))
        .note("the input is `{}`", x.type())
        .help("PyTorch puts channels first, as in `--input '{}[batch,{},{}]'`", x.dtype(), taken,
              join(Ints(window.rank(), 224), ","));
  }
  unify(taken, x.size(1));
  Shape shape{x.size(0), transposed ? weight.size(1) * groups : weight.size(0)};
  if (in.size() > 2) unify(in[2].shape(), {shape[1]});
  if (!transposed) return {x.dtype(), joined(shape, window.count_in(x))};
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    const Size whole = (x.size(axis + 2) - 1) * window.stride[axis] + window.span(axis);
    shape.push_back(whole - window.before[axis] - window.after[axis]);
    require(possibly(shape.back() > 0), "the padding leaves nothing of {}", x.type());
  }
  return {x.dtype(), shape};
}

// Runtimes want a fixed count of groups, but a model that gives each sample its own weights has one for each sample.
std::optional<Tensor> Convolution::simplify(Operands in) const {
  return groups.is_constant() ? std::nullopt : std::optional(expand(in));
}

Tensor Convolution::expand(Operands in) const {
  const Tensor y = transposed ? convolve_transposed(*this, in[0], in[1]) : convolve(*this, in[0], in[1]);
  return in.size() > 2 ? y + along_axis(in[2], 1, y.rank()) : y;
}

std::pair<Window, Tensor> Convolution::as_ordinary(Tensor weight) const {
  if (!transposed) return {window, weight};
  Window ordinary = window;
  weight = flatten(transpose(unflatten(weight, 0, {groups, -1}), 1, 2), 0, 1);
  for (int64_t axis = 0; axis < window.rank(); ++axis) {
    weight = flip(weight, axis + 2);
    ordinary.stride[axis] = 1;
    ordinary.before[axis] = window.span(axis) - 1 - window.before[axis];
    ordinary.after[axis] = window.span(axis) - 1 - window.after[axis];
  }
  return {ordinary, weight};
}

TensorType Pool::infer(Operands in) const {
  require_operands(in, 1, 1);
  return {by == By::kArgMax ? kInt64 : in[0].dtype(), joined(part_of(in[0].shape(), 0, 2), window.count_in(in[0]))};
}

std::optional<Tensor> Pool::simplify(Operands in) const {
  const bool is_identity = by != By::kArgMax && product(window.kernel) == 1 && product(window.stride) == 1;
  return is_identity && !window.has_padding() ? std::optional(in[0]) : std::nullopt;
}

Tensor Pool::expand(Operands in) const {
  const Tensor x = in[0];
  if (by == By::kMax) return reduce_max(window.patches(x, least(x.dtype())), {-1});
  if (by == By::kArgMax)
    return number_of_largest(window.patches(x, least(x.dtype())), window.patches(cell_numbers(x), kCountRange.max));
  const Tensor sum = reduce_sum(window.patches(widened(x), 0), {-1});
  const Tensor count = by == By::kMean
                           ? Tensor(product(window.kernel))
                           : reduce_sum(window.patches(full(cell_numbers(x).shape(), 1, sum.dtype()), 0), {-1});
  return cast(is_floating(x.dtype()) ? sum / count : trunc_div(sum, count), x.dtype());
}

}  // namespace torchport::ir
