#include "lowering/evaluator/view.h"

#include <algorithm>

#include "lowering/evaluator/memory.h"
#include "lowering/ir/build/complex.h"
#include "lowering/ir/build/indexing.h"
#include "lowering/ir/build/shapes.h"
#include "lowering/ir/build/values.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"

namespace torchport {
namespace {

Tensor contents_of(const Cell& storage) {
  const Value& whole = storage.contents.whole;
  require_known(whole);
  if (const auto* saved = whole.get_if<const TensorData*>()) return constant(**saved, std::string(storage.path));
  return std::get<Tensor>(whole);
}

Tensor follow(const ir::Node& step, Tensor from) {
  Tensors operands = step.operands;
  operands[0] = from;
  return ir::emit(step.op, operands);
}

// `whole`, with `part` in place of what `step` takes from it.
Tensor put_back(const ir::Node& step, Tensor whole, Tensor part) {
  if (const auto* transposed = step.op.as<ir::Transpose>()) return permute(part, inverse_order(transposed->order));
  if (const auto* sliced = step.op.as<ir::Slice>())
    return update_slice(whole, sliced->axis, sliced->start, part, sliced->step);
  if (const auto* gathered = step.op.as<ir::Gather>()) {
    const int64_t axis = gathered->axis;
    const Tensor indices = step.operands[1];
    part = reshape(part, with_size(whole.shape(), axis, indices.numel()));
    if (indices.rank() > 0) return put(whole, axis, flatten(indices), part);
    const Size index = as_size(indices);
    return update_slice(whole, axis, choose(index < 0, index + whole.size(axis), index), part);
  }
  require(step.op.as<ir::Broadcast>() == nullptr, "cannot write to an expanded tensor, whose elements share memory");
  return reshape(part, whole.shape());
}

bool is_step(const ir::Op& op) {
  return (op.has(ir::kMovesData) && op.as<ir::Concat>() == nullptr) || op.as<ir::Relabel>() != nullptr;
}

std::optional<std::vector<const ir::Node*>> steps_between(Tensor start, Tensor end) {
  std::vector<const ir::Node*> steps;
  for (Tensor at = end; at.value() != start.value(); at = ir::operand_of(at)) {
    if (at.value()->producer == nullptr || !is_step(at.value()->producer->op)) return std::nullopt;
    steps.insert(steps.begin(), at.value()->producer);
  }
  return steps;
}

// The steps from the whole storage to `view`.
std::vector<const ir::Node*> path_to(const View& view) {
  std::vector<const ir::Node*> path;
  for (const Step* step = view.path; step != nullptr; step = step->before) path.push_back(step->node);
  std::ranges::reverse(path);
  return path;
}

// A value made inside a run-time block must not be remembered by a view that outlives the block.
Tensor remember(const View& view, Tensor value, Tensor stored) {
  if (Memory::current().is_local(view.birth)) {
    view.cached = value;
    view.cached_for = stored.value();
  }
  return value;
}

View* keep(View view) {
  view.birth = Memory::current().tick();
  return Memory::current().heap.make(std::move(view));
}

}  // namespace

Tensor View::read() const {
  const Tensor stored = contents_of(*storage);
  if (path == nullptr) return stored;
  if (cached_for == stored.value()) return cached;
  Tensor value = stored;
  for (const ir::Node* step : path_to(*this)) value = follow(*step, value);
  return remember(*this, value, stored);
}

void View::write(Tensor value) const {
  unify(type.shape, value.shape());
  value = relabel(value, type.shape);
  const std::vector<const ir::Node*> steps = path_to(*this);
  Tensors wholes;
  for (size_t i = 0; i < steps.size(); ++i)
    wholes.push_back(i == 0 ? contents_of(*storage) : follow(*steps[i - 1], wholes.back()));
  Tensor stored = value;
  for (size_t i = steps.size(); i-- > 0;) stored = relabel(put_back(*steps[i], wholes[i], stored), wholes[i].shape());
  Memory::current().write(*storage).whole = stored;
  remember(*this, value, stored);
}

Size View::storage_offset() const {
  Size offset = 0;
  Layout so_far = whole().layout;
  for (const ir::Node* step : path_to(*this)) {
    const Shape& shape = step->operands[0].shape();
    const auto advance = [&](int64_t axis, const Size& index) {
      require(so_far.kind != Layout::Kind::kUnknown, "the strides of this tensor are not known");
      offset += choose(index < 0, index + shape[axis], index) * so_far.strides_for(shape)->at(axis);
    };
    if (const auto* sliced = step->op.as<ir::Slice>()) advance(sliced->axis, sliced->start);
    if (const auto* gathered = step->op.as<ir::Gather>())
      advance(gathered->axis, as_size(select(flatten(step->operands[1]), 0, 0)));
    so_far = so_far.after(step->op, shape, step->results[0].shape()).value_or(Layout::unknown());
  }
  return offset;
}

View* make_view(Tensor value, Layout layout) {
  Cell* storage = Memory::current().make(Cell::Kind::kStorage, {.whole = value.as_number(false)});
  return keep({.storage = storage, .type = value.type(), .layout = std::move(layout)});
}

View* make_view(const TensorData& saved, std::string_view path) {
  Cell* storage = Memory::current().make(Cell::Kind::kStorage, {.whole = &saved});
  storage->path = path;
  const Layout layout = saved.is_contiguous() ? Layout() : Layout::of(shape_of(saved.shape), shape_of(saved.strides));
  return keep({.storage = storage, .type = saved.type(), .layout = layout});
}

View* make_possible_alias(const View& source, Tensor value, Layout layout) {
  View* view = make_view(value, std::move(layout));
  entangle(*source.storage, *view->storage);
  return view;
}

View* make_stand_in(const View& source) {
  const DType dtype = is_complex(source.type.dtype) ? component_of(source.type.dtype) : source.type.dtype;
  const auto part = [&] { return ir::Builder::current().new_value({dtype, source.type.shape}); };
  return make_view(is_complex(source.type.dtype) ? make_complex(part(), part()) : part(), source.layout);
}

View* derive_view(const View& source, const View& stand_in, Tensor result, bool may_copy) {
  // Both parts of a complex tensor take the same steps, unless one is conjugated.
  const Tensor start = stand_in.read();
  const auto steps = steps_between(real(start), real(result));
  if (!steps || result.dtype() != start.dtype()) return nullptr;
  if (is_complex(start.dtype()) && !steps_between(imag(start), imag(result))) return nullptr;
  Tensor value = source.read();
  Layout layout = source.layout;
  const Step* path = source.path;
  bool needs_copy = false;
  for (const ir::Node* step : *steps) {
    value = follow(*step, value);
    path = Memory::current().heap.make(Step{path, step});
    const std::optional<Layout> next = layout.after(step->op, step->operands[0].shape(), value.shape());
    needs_copy = needs_copy || !next;
    layout = next.value_or(Layout::unknown());
  }
  if (may_copy && needs_copy) {
    // A symbolic size may turn out to be 1, and then no copy is needed after all.
    const bool is_certain = source.layout.kind != Layout::Kind::kUnknown && is_static(source.type.shape);
    return is_certain ? make_view(value) : make_possible_alias(source, value, Layout());
  }
  const View* base = source.base != nullptr ? source.base : keep(source);
  View* view = keep({source.storage, path, value.type(), std::move(layout), base});
  remember(*view, value, contents_of(*source.storage));
  return view;
}

View* view_through(const View& source, const std::function<Tensor(Tensor)>& rearrange) {
  const View* stand_in = make_stand_in(source);
  View* view = derive_view(source, *stand_in, rearrange(stand_in->read()), false);
  return view != nullptr ? view : make_possible_alias(source, rearrange(source.read()), Layout::unknown());
}

}  // namespace torchport
