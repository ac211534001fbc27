// Operators that put tensors together, or copy the elements of one into another order.
#include <algorithm>

#include "lowering/aten/prelude.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/sorting.h"
#include "lowering/ir/ops/pixel_shuffle.h"
#include "lowering/ir/ops/repetition.h"

namespace torchport {
namespace {

// An empty vector may stand among tensors of any rank, and counts only for its dtype.
Tensor cat(Tensors parts, int64_t dim) {
  require(!parts.empty(), "there is nothing to concatenate");
  parts = promoted(parts);
  const Tensor highest = std::ranges::max(parts, {}, &Tensor::rank);
  std::erase_if(parts, [&](Tensor part) {
    return part.rank() == 1 && (highest.rank() > 1 ? unify(part.size(0), 0) : part.size(0)) == 0;
  });
  return parts.empty() ? zeros({0}, highest.dtype()) : concat(parts, dim);
}

// NumPy's `atleast_1d`, `atleast_2d` and `atleast_3d`.
Tensor at_least(int64_t rank, Tensor x) {
  while (x.rank() < rank) x = unsqueeze(x, x.rank() < 2 ? 0 : 2);
  return x;
}

Tensors at_least(int64_t rank, Tensors all) {
  for (Tensor& x : all) x = at_least(rank, x);
  return all;
}

Tensor block_diag(Tensors blocks) {
  if (blocks.empty()) return zeros({1, 0}, kFloat32);
  blocks = at_least(2, std::move(blocks));
  Size width = 0;
  for (const Tensor& block : blocks) width += block.size(1);
  Size left = 0;
  for (Tensor& block : blocks) {
    const Size right = left + block.size(1);
    block = pad_axis(block, 1, std::exchange(left, right), width - right);
  }
  return concat(blocks, 0);
}

Tensor pad_sequence(Tensors sequences, bool batch_first, Tensor value, std::string_view side) {
  Size longest = 0;
  for (const Tensor& x : sequences) longest = max(longest, x.size(0));
  for (Tensor& x : sequences) {
    const Size missing = longest - x.size(0);
    x = pad_axis(cast(x, sequences[0].dtype()), 0, side == "left" ? missing : 0, side == "left" ? 0 : missing, value);
  }
  return stack(sequences, batch_first ? 0 : 1);
}

Tensor chunk_cat(Tensors tensors, int64_t dim, int64_t chunks) {
  require(!tensors.empty() && chunks > 0, "there is nothing to concatenate");
  const int64_t axis = tensors[0].axis(dim);
  for (Tensor& x : tensors) {
    const Size length = ceil_div(x.size(axis), chunks);
    x = flatten(unflatten(pad_axis(x, axis, 0, length * chunks - x.size(axis)), axis, {chunks, length}), axis + 1);
  }
  return concat(tensors, axis + 1);
}

void lower_stacking(Registry& lower) {
  lower("aten::cat|concat|concatenate|prims::cat(Tensor[] tensors, int dim=0) -> Tensor", cat);
  lower("aten::stack|_stack(Tensor[] tensors, int dim=0) -> Tensor", stack);
  lower("aten::vstack|row_stack(Tensor[] tensors) -> Tensor",
        [](const Tensors& all) { return cat(at_least(2, all), 0); });
  lower("aten::dstack(Tensor[] tensors) -> Tensor", [](const Tensors& all) { return cat(at_least(3, all), 2); });
  lower("aten::hstack(Tensor[] tensors) -> Tensor",
        [](const Tensors& all) { return cat(at_least(1, all), !all.empty() && all[0].rank() > 1 ? 1 : 0); });
  lower("aten::column_stack(Tensor[] tensors) -> Tensor", [](Tensors all) {
    for (Tensor& x : all) x = x.rank() < 2 ? reshape(x, {x.numel(), 1}) : x;
    return cat(all, 1);
  });
  lower("aten::block_diag(Tensor[] tensors) -> Tensor", block_diag);
  lower(
      "aten::pad_sequence(Tensor[] sequences, bool batch_first=False, float padding_value=0.0, str "
      "padding_side='right') -> Tensor",
      pad_sequence);
  lower("aten::_chunk_cat(Tensor[] tensors, int dim, int num_chunks) -> Tensor", chunk_cat);

  for (const int64_t rank : {1, 2, 3}) {
    const auto raised = [rank](View* self) { return view_through(*self, [&](Tensor x) { return at_least(rank, x); }); };
    lower(fmt::format("aten::atleast_{}d(Tensor self) -> Tensor", rank), raised);
    lower(fmt::format("aten::atleast_{}d.Sequence(Tensor[] tensors) -> Tensor[]", rank), [=](std::vector<View*> all) {
      std::ranges::transform(all, all.begin(), raised);
      return all;
    });
  }
}

Tensors meshgrid(Tensors vectors, std::string_view indexing) {
  require(indexing == "ij" || indexing == "xy", "the indexing `{}` is unknown", printable(indexing));
  const int64_t rank = std::ssize(vectors);
  for (int64_t i = 0; i < rank; ++i)
    vectors[i] = along_axis(vectors[i], indexing == "xy" && rank > 1 && i < 2 ? 1 - i : i, rank);
  return broadcast_all(vectors);
}

Tensor combinations(Tensor self, int64_t length, bool with_replacement) {
  constexpr int64_t kLongest = 16;
  require(self.rank() == 1 && 0 <= length && length <= kLongest, "cannot list combinations of {} from {}", length,
          self.type());
  if (length == 0) return zeros({0}, self.dtype());
  const Tensors grid = meshgrid(Tensors(length, iota(self.size(0))), "ij");
  Tensor ascending = full(grid[0].shape(), true, kBool);
  for (int64_t i = 1; i < length; ++i)
    ascending = ascending & (with_replacement ? grid[i - 1] <= grid[i] : grid[i - 1] < grid[i]);
  Size count = 1;  // The binomial coefficient, whose every step is whole.
  for (int64_t i = 0; i < length; ++i) count = count * max(self.size(0) + (with_replacement ? i : -i), 0) / (i + 1);
  return take(self, 0, transpose(first_nonzero(ascending, count)));
}

// Each of `results` rearranges its source, and is the same memory.
std::vector<View*> sharing_memory(std::vector<View*> sources, const Tensors& results) {
  for (size_t i = 0; i < sources.size(); ++i)
    sources[i] = make_possible_alias(*sources[i], results[i], Layout::unknown());
  return sources;
}

void lower_grids(Registry& lower) {
  lower("aten::meshgrid(Tensor[] tensors, str indexing='ij') -> Tensor[]", [](const Value& tensors,
                                                                              std::string_view indexing) {
    return sharing_memory(from_value<std::vector<View*>>(tensors), meshgrid(from_value<Tensors>(tensors), indexing));
  });
  lower("aten::broadcast_tensors(Tensor[] tensors) -> Tensor[]", [](std::vector<View*> all) {
    Shape shape;
    for (const View* x : all) shape = broadcast(shape, x->type.shape);
    for (View*& x : all) x = view_through(*x, [&](Tensor value) { return broadcast_to(value, shape); });
    return all;
  });
  lower("aten::cartesian_prod(Tensor[] tensors) -> Tensor",
        [](const Tensors& all) { return all.size() == 1 ? all[0] : flatten(stack(meshgrid(all, "ij"), -1), 0, -2); });
  lower("aten::combinations(Tensor self, int r=2, bool with_replacement=False) -> Tensor", combinations);
}

Tensor tile(Tensor x, Shape counts) {
  while (x.rank() < std::ssize(counts)) x = unsqueeze(x, 0);
  return ir::emit(ir::Tile{joined(Shape(x.rank() - counts.size(), 1), counts)}, {x});
}

Tensor roll(Tensor x, const Shape& shifts, const Ints& dims) {
  if (dims.empty()) return reshape(roll(flatten(x), shifts, {0}), x.shape());
  require(shifts.size() == dims.size(), "each axis to roll needs one shift");
  for (size_t i = 0; i < dims.size() && x.rank() > 0; ++i) {
    const Size size = x.size(dims[i]);
    const Size cut = -shifts[i] % max(size, 1);
    x = concat({slice(x, dims[i], cut, size - cut), slice(x, dims[i], 0, cut)}, dims[i]);
  }
  return x;
}

Tensor flip_all(Tensor x, const Ints& dims) {
  for (const int64_t axis : sorted_axes(x, dims)) x = flip(x, axis);
  return x;
}

Tensor rot90(Tensor x, const Size& turns, const Ints& dims) {
  require(sorted_axes(x, dims).size() == 2, "a rotation needs two axes");
  const int64_t quarters = (turns % 4).constant();
  if (quarters % 2 == 0) return quarters == 0 ? x : flip_all(x, dims);
  return transpose(flip(x, dims[quarters == 1 ? 1 : 0]), dims[0], dims[1]);
}

// Runs `shuffle` on `x` as a batch with one axis, however many it has.
Tensor on_images(Tensor x, const std::function<Tensor(Tensor)>& shuffle) {
  const Shape batch = part_of(x.shape(), 0, -3);
  return unflatten(shuffle(reshape(x, joined({product(batch)}, part_of(x.shape(), -3)))), 0, batch);
}

Tensor pixel_shuffle(Tensor x, int64_t factor) {
  return on_images(x, [&](Tensor images) { return ir::emit(ir::PixelShuffle{factor}, {images}); });
}

Tensor pixel_unshuffle(Tensor x, const Size& factor) {
  return on_images(x, [&](Tensor images) {
    const Tensor squares = unflatten(unflatten(images, 3, {-1, factor}), 2, {-1, factor});
    return flatten(permute(squares, {0, 1, 3, 5, 2, 4}), 1, 3);
  });
}

void lower_reordering(Registry& lower) {
  lower("aten::repeat(Tensor self, int[] repeats) -> Tensor", tile);
  lower("aten::tile(Tensor self, int[] dims) -> Tensor", tile);
  lower("aten::roll(Tensor self, int[1] shifts, int[1] dims=[]) -> Tensor", roll);
  lower("aten::flip(Tensor self, int[] dims) -> Tensor", flip_all);
  lower("prims::rev(Tensor a, int[] dims) -> Tensor", flip_all);
  lower("aten::flipud(Tensor self) -> Tensor", [](Tensor self) { return flip(self, 0); });
  lower("aten::fliplr(Tensor self) -> Tensor", [](Tensor self) { return flip(self, 1); });
  lower("aten::rot90(Tensor self, int k=1, int[] dims=[0,1]) -> Tensor", rot90);
  lower("aten::pixel_shuffle(Tensor self, int upscale_factor) -> Tensor", pixel_shuffle);
  lower("aten::pixel_unshuffle(Tensor self, int downscale_factor) -> Tensor", pixel_unshuffle);
  lower("aten::channel_shuffle|native_channel_shuffle(Tensor self, int groups) -> Tensor",
        [](Tensor self, const Size& groups) {
          return reshape(transpose(unflatten(self, 1, {groups, self.size(1) / groups}), 1, 2), self.shape());
        });
  lower("aten::tril(Tensor self, int diagonal=0) -> Tensor", [](Tensor self, const Size& diagonal) {
    return masked_fill(self, diagonal_offsets(self.size(-2), self.size(-1)) > diagonal, 0);
  });
  lower("aten::triu(Tensor self, int diagonal=0) -> Tensor", [](Tensor self, const Size& diagonal) {
    return masked_fill(self, diagonal_offsets(self.size(-2), self.size(-1)) < diagonal, 0);
  });
}

}  // namespace

void lower_joining(Registry& lower) {
  lower_stacking(lower);
  lower_grids(lower);
  lower_reordering(lower);
}

}  // namespace torchport
