#include "lowering/entry/proposals.h"

#include <algorithm>
#include <array>

#include "lowering/evaluator/view.h"
#include "lowering/ir/build/shapes.h"

namespace torchport {
namespace {

constexpr size_t kMostProposals = 6;
constexpr size_t kMostMarks = 64;

using Types = std::vector<TensorType>;

Size named(const char* name) { return Size::symbol(name); }

// The first tensor of rank `least` or more, also inside lists and packed objects.
const View* find_weight(const Value& value, int64_t least, int depth = 0) {
  if (const auto* view = value.get_if<View*>()) return (*view)->type.rank() >= least ? *view : nullptr;
  if (const auto* cell = value.get_if<Cell*>(); cell != nullptr && depth < 5)
    for (const Value& item : (*cell)->contents.items)
      if (const View* found = find_weight(item, least, depth + 1)) return found;
  return nullptr;
}

bool mentions(std::string_view op, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) { return op.find(word) != std::string_view::npos; });
}

// What may be fed to this operator, if it is one with weights. `own` is a size that no other input has.
Types types_for(const Call& call, const Size& own) {
  const std::string_view op = call.op;
  const bool is_conv = mentions(op, {"conv"});
  const View* weight = nullptr;
  for (const Argument& argument : call.arguments)
    if (weight == nullptr) weight = find_weight(argument.value, is_conv ? 3 : 2);
  if (weight == nullptr) return {};
  const Shape& shape = weight->type.shape;
  const DType dtype = is_floating(weight->type.dtype) ? weight->type.dtype : kFloat32;
  const Size batch = named("batch");
  if (mentions(op, {"embedding"})) return {{kInt64, {batch, named("seq")}}, {kInt64, {batch}}};
  if (mentions(op, {"lstm", "gru", "rnn_"}) && !mentions(op, {"_cell"})) {
    const bool is_batch_first = identical(call.arguments.back().value, true);
    return {{dtype, is_batch_first ? Shape{batch, named("seq"), own} : Shape{named("seq"), batch, own}},
            {dtype, {batch, own}}};
  }
  if (mentions(op, {"linear", "::addmm", "::matmul", "::mm", "_cell"}))
    return {{dtype, {batch, own}}, {dtype, {batch, named("seq"), own}}, {dtype, {own}}};
  if (!is_conv || shape.size() > 5) return {};
  const std::array<Shape, 3> extents{
      {{named("length")}, {named("height"), named("width")}, {named("depth"), named("height"), named("width")}}};
  const Shape& extent = extents.at(shape.size() - 3);
  // The usual count of channels comes first, since a model that normalizes its input would take 1 as well as 3.
  return {{dtype, joined({batch, shape[1]}, extent)},
          {dtype, joined({batch, own}, extent)},
          {dtype, joined({shape[1]}, extent)},
          {dtype, joined({batch}, extent)}};
}

// The marks of the lost values among the arguments; none if one has already been through an operator with weights.
uint64_t marks_on(const Call& call) {
  uint64_t marks = 0;
  bool is_mixed = false;
  const auto note = [&](const Value& value) {
    if (!value.is<const Lost*>()) return;
    marks |= std::get<const Lost*>(value)->untyped_inputs;
    is_mixed = is_mixed || std::get<const Lost*>(value)->untyped_inputs == 0;
  };
  for (const Argument& argument : call.arguments) {
    note(argument.value);
    if (const Cell* list = cell_of(argument.value, Cell::Kind::kList))
      std::ranges::for_each(list->contents.items, note);
  }
  return is_mixed ? 0 : marks;
}

// Runs the method for what `watch` sees. Its results and faults are of no interest.
void probe(const Model& model, const Registry& registry, const aten::Function& method,
           const std::function<std::vector<Argument>(Evaluator&)>& arguments,
           const std::function<const Lost*(const Call&)>& watch) {
  ir::Graph graph;
  const ir::Builder builder(graph);
  const Memory memory;
  Evaluator evaluator(model, registry);
  evaluator.on_lost_argument = watch;
  try {
    evaluator.load();
    evaluator.call_root(method, arguments(evaluator));
  } catch (const Evaluator::Raised&) {
    return;
  }
}

std::vector<Types> types_from_use(const Model& model, const Registry& registry, const aten::Function& method,
                                  const Signature& partial) {
  std::vector<Types> found(partial.inputs.size());
  const auto arguments = [&](Evaluator& evaluator) {
    std::vector<Value> values;
    for (size_t i = 0; i < found.size(); ++i)
      values.emplace_back(make_lost({.untyped_inputs = i < kMostMarks ? uint64_t{1} << i : 0}));
    return partial.arguments_from(values, evaluator);
  };
  probe(model, registry, method, arguments, [&](const Call& call) {
    uint64_t marks = marks_on(call);
    const uint64_t given = marks;
    for (size_t i = 0; i < std::min(found.size(), kMostMarks); ++i) {
      if ((given >> i & 1) == 0) continue;
      const bool is_first = std::ranges::all_of(std::span(found).first(i), &Types::empty);
      for (const TensorType& type : types_for(call, Size::symbol(is_first ? "n" : fmt::format("n{}", i)))) {
        if (std::ranges::count(found[i], type) == 0) found[i].push_back(type);
        marks = 0;
      }
    }
    return make_lost({.untyped_inputs = marks});
  });
  return found;
}

// A trace holds at the sizes of its examples, and usually at any batch size.
Types types_from_example(const TensorType& example, const Signature& partial) {
  const auto first = std::ranges::find_if(
      partial.inputs, [](const Signature::Input& input) { return input.example && input.example->rank() > 0; });
  if (example.rank() == 0 || example.shape[0] != first->example->shape[0] || example.shape[0] == 0) return {example};
  return {{example.dtype, with_size(example.shape, 0, named("batch"))}, example};
}

}  // namespace

std::vector<Signature> propose_signatures(const Model& model, const Registry& registry, const aten::Function& method,
                                          const Signature& partial) {
  const auto is_blank = [](const Signature::Input& input) { return !input.type && !input.example; };
  std::vector<Types> options(partial.inputs.size());
  if (std::ranges::any_of(partial.inputs, is_blank)) options = types_from_use(model, registry, method, partial);
  std::vector<Diagnostic> unknown;
  size_t count = 1;
  for (size_t i = 0; i < options.size(); ++i) {
    const Signature::Input& input = partial.inputs[i];
    if (!is_blank(input)) options[i] = input.type ? Types{*input.type} : types_from_example(*input.example, partial);
    count = std::clamp(options[i].size(), count, kMostProposals);
    if (!options[i].empty()) continue;
    unknown.push_back(Error("the file does not say what the input `{}` is, and its use does not show it", input.name)
                          .help("give its dtype and sizes, as in `--input '{}=float32[batch,4]'`", input.name)
                          .diagnostics[0]);
  }
  if (!unknown.empty()) throw Error(unknown);

  std::vector<Signature> proposals(count, partial);
  for (size_t rank = 0; rank < count; ++rank)
    for (size_t i = 0; i < options.size(); ++i)
      proposals[rank].inputs[i].type = options[i][std::min(rank, options[i].size() - 1)];
  return proposals;
}

std::vector<std::string> find_dict_keys(const Model& model, const Registry& registry, const aten::Function& method,
                                        std::string_view parameter) {
  std::vector<std::string> keys;
  const auto arguments = [&](Evaluator& /*evaluator*/) {
    std::vector<Argument> all;
    for (const aten::Parameter& each : arguments_of(model, method))
      all.push_back({make_lost({.untyped_inputs = each.name == parameter ? 1U : 0U})});
    return all;
  };
  probe(model, registry, method, arguments, [&](const Call& call) {
    const bool reads_key =
        (call.op == "aten::__getitem__" || call.op == "aten::get") && call.arguments.size() > 1 && marks_on(call) == 1;
    if (const auto* key = reads_key ? call.arguments[1].value.get_if<std::string_view>() : nullptr;
        key != nullptr && std::ranges::count(keys, *key) == 0)
      keys.emplace_back(*key);
    return make_lost({});
  });
  return keys;
}

}  // namespace torchport
