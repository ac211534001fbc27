// Padding in all its modes, and the operators that cut a padded image into patches and put it together again.
#include "lowering/aten/tensor/padding.h"

#include <array>

#include "lowering/aten/prelude.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/ops/repetition.h"

namespace torchport {
namespace {

// PyTorch lists widths in pairs, from the last axis forwards. These have one for every axis, in order.
struct Widths {
  Widths(Tensor x, const Shape& pairs) : before(x.rank(), 0), after(x.rank(), 0) {
    require(pairs.size() % 2 == 0 && std::ssize(pairs) <= 2 * x.rank(), "cannot pad {} by {}", x.type(), pairs);
    for (int64_t i = 0; 2 * i < std::ssize(pairs); ++i) {
      before.rbegin()[i] = pairs[2 * i];
      after.rbegin()[i] = pairs[2 * i + 1];
    }
  }
  Shape before;
  Shape after;
};

Tensor pad_constant(Tensor x, const Shape& pairs, Tensor value) {
  const Widths widths(x, pairs);
  return pad(x, widths.before, widths.after, value);
}

// A negative width cuts, but only after the other side has been padded.
Tensor extend(ir::Extend::Mode mode, Tensor x, const Shape& pairs) {
  const auto [before, after] = Widths(x, pairs);
  ir::Extend grow{mode};
  for (const int64_t axis : axes_of(x)) {
    grow.before.push_back(max(before[axis], 0));
    grow.after.push_back(max(after[axis], 0));
  }
  Tensor result = ir::emit(grow, {x});
  for (const int64_t axis : axes_of(x))
    result = slice(result, axis, max(-before[axis], 0), before[axis] + x.size(axis) + after[axis]);
  return result;
}

Tensor pad_reflect(Tensor x, const Shape& pairs) { return extend(ir::Extend::Mode::kReflect, x, pairs); }
Tensor pad_replicate(Tensor x, const Shape& pairs) { return extend(ir::Extend::Mode::kEdge, x, pairs); }

// Here a negative width cuts first.
Tensor pad_circular(Tensor x, const Shape& pairs) {
  const auto [before, after] = Widths(x, pairs);
  for (const int64_t axis : axes_of(x)) {
    const Size front = max(before[axis], 0);
    const Size back = max(after[axis], 0);
    const Size size = x.size(axis) + min(before[axis], 0) + min(after[axis], 0);
    x = slice(x, axis, front - before[axis], size);
    assume(max(front, back) <= size);
    x = concat({slice(x, axis, size - front, front), x, slice(x, axis, 0, back)}, axis);
  }
  return x;
}

// Which pixels each patch covers.
struct Patches {
  Patches(const Shape& image, const Shape& kernel, const Shape& dilation, const Shape& padding, const Shape& stride) {
    for (const Shape* pair : {&image, &kernel, &dilation, &padding, &stride})
      require(pair->size() == 2, "expected a height and a width but found {}", *pair);
    std::array<Tensor, 2> places;
    for (const int axis : {0, 1}) {
      padded.push_back(image[axis] + 2 * padding[axis]);
      const Size count = (padded[axis] - dilation[axis] * (kernel[axis] - 1) - 1) / stride[axis] + 1;
      require(possibly(count > 0), "a kernel of {} does not fit an image of {}", kernel, image);
      places[axis] = window_positions(kernel[axis], count, dilation[axis], stride[axis]);
    }
    const Tensor rows = unsqueeze(unsqueeze(places[0] * padded[1], 1), 3);
    positions = flatten(flatten(rows + unsqueeze(places[1], 1), 2, 3), 0, 1);
  }
  Shape padded;
  Tensor positions;  // In the flattened padded image, as [pixels of a patch, patches].
};

Tensor im2col(Tensor x, const Shape& kernel, const Shape& dilation, const Shape& padding, const Shape& stride) {
  const Patches patches(part_of(x.shape(), -2), kernel, dilation, padding, stride);
  const Tensor image = pad_constant(x, {padding[1], padding[1], padding[0], padding[0]}, 0);
  return flatten(take(flatten(image, -2), -1, patches.positions), -3, -2);
}

Tensor col2im(Tensor x, const Shape& size, const Shape& kernel, const Shape& dilation, const Shape& padding,
              const Shape& stride) {
  const Patches patches(size, kernel, dilation, padding, stride);
  const Tensor pixels = unflatten(x, -2, {-1, product(kernel)});
  const Tensor blank = zeros(joined(part_of(pixels.shape(), 0, -2), {product(patches.padded)}), x.dtype());
  const Tensor image = unflatten(put(blank, -1, patches.positions, pixels, Combine::kAdd), -1, patches.padded);
  return pad_constant(image, {-padding[1], -padding[1], -padding[0], -padding[0]}, 0);
}

}  // namespace

Tensor pad_in_mode(Tensor x, const Shape& pairs, std::string_view mode, optional<Tensor> value) {
  if (mode == "constant") return pad_constant(x, pairs, value.value_or(0));
  if (mode == "reflect") return pad_reflect(x, pairs);
  if (mode == "replicate") return pad_replicate(x, pairs);
  require(mode == "circular", "the padding mode `{}` is unknown", printable(mode));
  return pad_circular(x, pairs);
}

void lower_padding(Registry& lower) {
  lower("aten::pad(Tensor self, int[] pad, str mode='constant', float? value=None) -> Tensor", pad_in_mode);
  lower("aten::constant_pad_nd(Tensor self, int[] pad, Scalar value=0) -> Tensor", pad_constant);
  lower("aten::_pad_circular(Tensor self, int[] pad) -> Tensor", pad_circular);
  for (const int rank : {1, 2, 3}) {
    lower(fmt::format("aten::reflection_pad{}d(Tensor self, int[{}] padding) -> Tensor", rank, 2 * rank), pad_reflect);
    lower(fmt::format("aten::replication_pad{}d(Tensor self, int[{}] padding) -> Tensor", rank, 2 * rank),
          pad_replicate);
  }
  constexpr std::string_view kPatches = "int[2] kernel_size, int[2] dilation, int[2] padding, int[2] stride";
  lower(fmt::format("aten::im2col(Tensor self, {}) -> Tensor", kPatches), im2col);
  lower(fmt::format("aten::col2im(Tensor self, int[2] output_size, {}) -> Tensor", kPatches), col2im);
}

}  // namespace torchport
