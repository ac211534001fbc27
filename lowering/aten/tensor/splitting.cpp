// Operators that cut a tensor into a list of views.
//
// The number of pieces may depend on a symbolic size. Mostly it does so only at odd sizes, as when `chunk(3)` of 4
// elements gives 2, and then we assume the usual number. Otherwise the list's length is left to run time.
#include <numeric>

#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"
#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

// What `count` is at large and round sizes. A lone piece there says nothing about smaller ones.
optional<int64_t> usual_count(const Size& count) {
  const auto with_symbols_at = [&](int64_t value) { return substitute(count, [&](const Size&) { return value; }); };
  constexpr int64_t kRound = 5040;  // Has many divisors.
  const Size usual = with_symbols_at(kRound);
  if (usual != with_symbols_at(4 * kRound) || (usual == 1 && count != 1)) return std::nullopt;
  assume(equal(count, usual));
  return checked_length(usual);
}

// The list holds copies, so a later write to either side must not go unnoticed.
Value list_of_unknown_length(View* self, GrowingList pieces) {
  Cell* list = make_growing_list(pieces);
  entangle(*list, *self->storage);
  return list;
}

Size size_of(const View* self, int64_t dim) { return self->type.shape[wrap_axis(dim, self->type.rank())]; }

View* piece(View* self, int64_t dim, const Size& start, const Size& length) {
  return view_through(*self, [&](Tensor x) { return slice(x, dim, start, length); });
}

Value consecutive_pieces(View* self, const Shape& lengths, int64_t dim) {
  std::vector<Value> pieces;
  Size start = 0;
  for (const Size& length : lengths) {
    pieces.emplace_back(piece(self, dim, start, length));
    start += length;
  }
  return make_list(std::move(pieces));
}

Value split_with_sizes(View* self, const Shape& lengths, int64_t dim) {
  const Condition add_up = equal(std::accumulate(lengths.begin(), lengths.end(), Size()), size_of(self, dim));
  require(possibly(add_up), "the sizes {} do not add up to axis {} of {}", lengths, dim, self->type);
  assume(add_up);
  return consecutive_pieces(self, lengths, dim);
}

// Pieces of one `length`, of which the last has whatever is left.
Value split_evenly(View* self, const Size& length, const Size& count, int64_t dim) {
  const Size total = size_of(self, dim);
  if (const optional<int64_t> known = usual_count(count))
    return consecutive_pieces(self, joined(Shape(*known - 1, length), {total - length * (*known - 1)}), dim);
  const Tensor whole = self->read();
  return list_of_unknown_length(self, {whole, whole.axis(dim), minimum(iota(count + 1) * length, total)});
}

Value split(View* self, const Size& length, int64_t dim) {
  require(possibly(length > 0) || possibly(equal(size_of(self, dim), 0)), "cannot split into pieces of {}", length);
  return split_evenly(self, length, max(ceil_div(size_of(self, dim), max(length, 1)), 1), dim);
}

Value chunk(View* self, int64_t chunks, int64_t dim) {
  require(chunks > 0, "cannot cut a tensor into {} chunks", chunks);
  const Size total = size_of(self, dim);
  const Size length = ceil_div(total, chunks);
  return split_evenly(self, length,
                      total % chunks == 0 ? chunks : choose(total > 0, ceil_div(total, max(length, 1)), chunks), dim);
}

Value unbind(View* self, int64_t dim) {
  if (!size_of(self, dim).is_constant()) return list_of_unknown_length(self, {move_axis(self->read(), dim, 0)});
  std::vector<Value> pieces(checked_length(size_of(self, dim)));
  for (size_t i = 0; i < pieces.size(); ++i)
    pieces[i] = view_through(*self, [&](Tensor x) { return select(x, dim, i); });
  return make_list(std::move(pieces));
}

// The first few pieces are longer by one.
Value split_into_sections(View* self, int64_t sections, int64_t dim) {
  require(sections > 0, "cannot cut a tensor into {} sections", sections);
  Shape lengths(checked_length(sections));
  for (int64_t i = 0; i < sections; ++i) lengths[i] = (size_of(self, dim) + (sections - 1 - i)) / sections;
  return consecutive_pieces(self, lengths, dim);
}

Value split_at(View* self, const Shape& cuts, int64_t dim) {
  const Shape edges = joined(joined({0}, cuts), {size_of(self, dim)});
  std::vector<Value> pieces;
  for (size_t i = 0; i <= cuts.size(); ++i) {
    const SliceBounds bounds(edges.back(), edges[i], edges[i + 1]);
    pieces.emplace_back(piece(self, dim, bounds.start, bounds.length));
  }
  return make_list(std::move(pieces));
}

Value tensor_split(View* self, Tensor how, int64_t dim) {
  if (how.rank() == 0) return split_into_sections(self, as_size(how).constant(), dim);
  Shape cuts;
  for (int64_t i = 0; i < how.size(0).constant(); ++i) cuts.push_back(as_size(select(how, 0, i)));
  return split_at(self, cuts, dim);
}

}  // namespace

void lower_splitting(Registry& lower) {
  lower("aten::split|unsafe_split.Tensor(Tensor self, int split_size, int dim=0) -> Tensor[]", split);
  lower("aten::split.sizes(Tensor self, int[] split_size, int dim=0) -> Tensor[]", split_with_sizes);
  lower("aten::split|split_with_sizes|unsafe_split_with_sizes(Tensor self, int[] split_sizes, int dim=0) -> Tensor[]",
        split_with_sizes);
  lower("aten::chunk|unsafe_chunk(Tensor self, int chunks, int dim=0) -> Tensor[]", chunk);
  lower("aten::unbind(Tensor self, int dim=0) -> Tensor[]", unbind);
  lower("aten::tensor_split(Tensor self, int sections, int dim=0) -> Tensor[]", split_into_sections);
  lower("aten::tensor_split(Tensor self, int[] indices, int dim=0) -> Tensor[]", split_at);
  lower("aten::tensor_split(Tensor self, Tensor tensor_indices_or_sections, int dim=0) -> Tensor[]", tensor_split);
  for (const auto& [name, axis] : {std::pair{"vsplit", 0}, {"hsplit", 1}, {"dsplit", 2}}) {
    const auto axis_of = [axis](const View* self) { return self->type.rank() == 1 ? 0 : axis; };
    lower(fmt::format("aten::{}(Tensor self, int sections) -> Tensor[]", name),
          [=](View* self, int64_t sections) { return split_into_sections(self, sections, axis_of(self)); });
    lower(fmt::format("aten::{}(Tensor self, int[] indices) -> Tensor[]", name),
          [=](View* self, const Shape& indices) { return split_at(self, indices, axis_of(self)); });
  }
}

}  // namespace torchport
