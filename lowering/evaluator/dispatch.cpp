#include "lowering/evaluator/dispatch.h"

#include <algorithm>
#include <array>

#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/memory.h"
#include "lowering/evaluator/view.h"
#include "lowering/ir/build/math.h"
#include "lowering/ir/build/quantized.h"

namespace torchport {
namespace {

using Names = std::initializer_list<std::string_view>;

// Most operators lay out their result as their arguments are. These do not.
const Names kAlwaysContiguous{"mean",       "sum",       "amax",      "amin",     "linear",   "matmul",
                              "mm",         "bmm",       "addmm",     "baddbmm",  "softmax",  "log_softmax",
                              "layer_norm", "embedding", "new_zeros", "new_ones", "new_full", "new_empty",
                              "repeat",     "sum",       "mean",      "prod",     "amax",     "amin"};
const Names kLaidOutAsTheirFirst{"copy", "slice_scatter", "select_scatter", "diagonal_scatter", "index_put"};
const Names kOfTheirOwnLayout{"einsum",
                              "nonzero",
                              "argwhere",
                              "stft",
                              "lstm",
                              "gru",
                              "rnn_tanh",
                              "rnn_relu",
                              "index",
                              "inverse",
                              "scaled_dot_product_attention"};
const Names kContainerWrites{"append",  "extend", "insert", "pop",        "popitem",   "remove", "clear",
                             "reverse", "sort",   "update", "setdefault", "_set_item", "Delete"};

bool is_among(std::string_view op, Names names) { return std::ranges::count(names, op.substr(op.rfind(':') + 1)) > 0; }

// `aten::add` for `aten::add_`, and `aten::__and__` for `aten::__iand__`.
std::optional<std::string> functional_form(std::string_view op) {
  if (!op.ends_with("__"))
    return op.ends_with('_') ? std::optional<std::string>(op.substr(0, op.size() - 1)) : std::nullopt;
  if (!is_among(op, {"__iand__", "__ior__", "__ixor__", "__ilshift__", "__irshift__"})) return std::nullopt;
  return std::string(op).erase(op.find("__i") + 2, 1);
}

std::optional<std::string_view> view_form(std::string_view op) {
  constexpr std::string_view kSuffix = "_copy";
  return op.ends_with(kSuffix) ? std::optional(op.substr(0, op.size() - kSuffix.size())) : std::nullopt;
}

bool writes_to_out(const Call& call) {
  return !call.arguments.empty() &&
         (call.arguments.back().keyword == "out" || call.overload == "out" || call.overload.ends_with("_out"));
}

// `result`, with each tensor that the call made, alone or in a new list, put through `place`.
Value place_tensors(const Value& result, int64_t call_start, const std::function<Value(const Value&)>& place) {
  if (result.is<Tensor>() || result.is<View*>()) return place(result);
  if (const auto* cell = result.get_if<Cell*>(); cell != nullptr && (*cell)->birth >= call_start)
    for (Value& item : (*cell)->contents.items) item = place_tensors(item, call_start, place);
  return result;
}

bool is_contiguous(const Value& value) {
  if (const auto* view = value.get_if<View*>()) return (*view)->layout.is_contiguous();
  const Cell* list = cell_of(value, Cell::Kind::kList);
  return list == nullptr || std::ranges::all_of(list->contents.items, [](const Value& item) {
           return item.is<Cell*>() || is_contiguous(item);
         });
}

// The quantized tensor that `value` is, or that a list begins with.
View* quantized_in(const Value& value) {
  const Cell* list = cell_of(value, Cell::Kind::kList);
  const Value& first = list != nullptr && !list->contents.items.empty() ? list->contents.items[0] : value;
  return first.is<View*>() && is_quantized(std::get<View*>(first)->type.dtype) ? std::get<View*>(first) : nullptr;
}

Value dequantized(const Value& value) {
  if (quantized_in(value) == nullptr) return value;
  if (value.is<View*>()) return make_view(dequantize(from_value<Tensor>(value)));
  std::vector<Value> items = items_of(value);
  std::ranges::transform(items, items.begin(), dequantized);
  return make_list(std::move(items));
}

// An ordinary operator runs on the floats that quantized tensors stand for, and its results are quantized as its first
// argument is. A function with a fixed range uses all the integers for that.
Value run_body(const Registry::Overload& overload, const std::vector<Value>& values) {
  const std::string_view op = overload.schema().name;
  View* first = values.empty() || !overload.schema().gives_tensors ? nullptr : quantized_in(values[0]);
  if (first == nullptr || op.starts_with("quantized::") || is_among(op, {"dequantize", "int_repr"}))
    return overload.body(values);
  Quantizer quantizer = Quantizer::of(first->read());
  require(quantizer.scale.rank() == 0, "this does not convert for a tensor that is quantized by channel");
  if (is_among(op, {"sigmoid", "hardsigmoid", "tanh"})) {
    const DType integers = quantizer.zero_point.dtype();
    const double below_zero = op == "aten::tanh" ? 1 : 0;
    require(element_size(integers) == 1, "this does not convert for {}", first->type);
    quantizer = Quantizer::of((1 + below_zero) / 256, lowest_value(integers) + 128 * below_zero, integers);
  }
  const int64_t start = Memory::current().now();
  std::vector<Value> reals = values;
  std::ranges::transform(reals, reals.begin(), dequantized);
  return place_tensors(overload.body(reals), start, [&](const Value& result) -> Value {
    if (result.is<View*>() && identical(result, reals[0])) return first;
    const Tensor y = from_value<Tensor>(result);
    return y.dtype() == kFloat32 ? quantizer(y) : y;
  });
}

Value run_plainly(const Registry::Overload& overload, const std::vector<Value>& values) {
  const Schema& schema = overload.schema();
  const int64_t start = Memory::current().now();
  std::optional<bool> is_dense;
  return place_tensors(run_body(overload, values), start, [&](const Value& result) -> Value {
    if (result.is<View*>()) return result;
    const Tensor x = std::get<Tensor>(result);
    if (x.is_number() && !schema.gives_tensors) return python_value(x);
    if (schema.aliasing != Schema::Aliasing::kNone && values[0].is<View*>())
      return make_possible_alias(*std::get<View*>(values[0]), x, Layout::unknown());
    if (!is_dense) {
      const bool has_own = is_among(schema.name, kOfTheirOwnLayout) || schema.name.starts_with("aten::fft_") ||
                           schema.name.starts_with("aten::linalg_");
      const auto models = std::span(values).first(is_among(schema.name, kLaidOutAsTheirFirst) ? 1 : values.size());
      is_dense = !has_own && (is_among(schema.name, kAlwaysContiguous) || std::ranges::all_of(models, is_contiguous));
    }
    return make_view(as_tensor(x), *is_dense || x.rank() <= 1 ? Layout() : Layout::unknown());
  });
}

Value run(const Registry::Overload& overload, const std::vector<Value>& values) {
  const Schema& schema = overload.schema();
  const View* source = schema.aliasing != Schema::Aliasing::kNone ? from_value<View*>(values[0]) : nullptr;
  if (source == nullptr || kind_of(source->type.dtype) > DTypeKind::kComplex) return run_plainly(overload, values);
  std::vector<Value> hidden = values;
  View* stand_in = make_stand_in(*source);
  hidden[0] = stand_in;
  const int64_t start = Memory::current().now();
  bool are_views = true;
  Value views = place_tensors(overload.body(hidden), start, [&](const Value& result) -> Value {
    View* view =
        derive_view(*source, *stand_in, from_value<Tensor>(result), schema.aliasing == Schema::Aliasing::kViewOrCopy);
    are_views = are_views && view != nullptr;
    return view;
  });
  return are_views ? views : run_plainly(overload, values);
}

// For `unsqueeze_` and its kind, which change the tensor but not its memory.
void rebind(View& target, const View& now) {
  if (target.storage == now.storage && target.path == now.path) return;
  require(Memory::current().is_local(target.birth),
          "cannot change the shape of a weight, or of a tensor from outside a run-time block, in place");
  target = now;
}

[[noreturn]] void refuse_operator(Error error, std::string_view op) {
  error.diagnostics[0].missing_operator = op;
  throw Error(std::move(error));
}

}  // namespace

void Dispatcher::require_defined(std::string_view op) const {
  if (registry_.find(op) != nullptr || registry_.find(functional_form(op).value_or("")) != nullptr ||
      registry_.find(view_form(op).value_or("")) != nullptr)
    return;
  Error error("the operator `{}` does not convert", op);
  if (op.starts_with("aten::") || op.starts_with("prim::")) error.help("`torchport ops` lists those that do");
  else error.help("if your runtime has a plug-in for it, `--keep-op {}` writes it as a node", op);
  refuse_operator(std::move(error), op);
}

std::optional<Dispatcher::Match> Dispatcher::match(std::string_view op, const Call& call) const {
  const std::list<Registry::Overload>* overloads = registry_.find(op);
  if (overloads == nullptr) return std::nullopt;
  // An old meaning comes first, then the overload that the file names, then one that is called as it should be, then
  // any.
  const std::array<std::function<bool(const Registry::Overload&)>, 4> rounds{
      [&](const auto& overload) {
        return overload.before_version && file_version_ && *file_version_ < *overload.before_version;
      },
      [&](const auto& overload) { return !overload.before_version && overload.schema().overload == call.overload; },
      [&](const auto& overload) {
        return !overload.before_version && overload.schema().suits_positions(call.arguments);
      },
      [&](const auto& overload) { return !overload.before_version; }};
  for (const bool lenient : {false, true}) {
    for (const auto& is_in_round : rounds) {
      for (const Registry::Overload& overload : *overloads) {
        if (!is_in_round(overload)) continue;
        if (std::optional<std::vector<Value>> values = overload.schema().bind(call.arguments, lenient))
          return Match{&overload, std::move(*values)};
      }
    }
  }
  return std::nullopt;
}

Value Dispatcher::call_in_place(const Match& functional, View& target) {
  const View* result = from_value<View*>(run(*functional.overload, functional.values));
  const bool is_same_memory =
      result->storage == target.storage || functional.overload->schema().aliasing != Schema::Aliasing::kNone;
  if (is_same_memory) rebind(target, *result);
  else target.write(cast(result->read(), target.type.dtype));
  return &target;
}

Value Dispatcher::call(const Call& call) const {
  if (writes_to_out(call)) {
    View* out = from_value<View*>(call.arguments.back().value);
    const Tensor result =
        cast(from_value<Tensor>(this->call({call.op, "", {call.arguments.begin(), call.arguments.end() - 1}})),
             out->type.dtype);
    const bool is_resized =
        result.rank() != out->type.rank() || !possibly(equal(result.numel(), product(out->type.shape)));
    if (is_resized) rebind(*out, *make_possible_alias(*out, result, Layout()));
    out->write(result);
    return out;
  }
  if (const std::optional<Match> found = match(call.op, call)) return run(*found->overload, found->values);
  if (const std::optional<std::string> functional = functional_form(call.op); functional && !call.arguments.empty()) {
    Call same = call;
    same.arguments[0].keyword = "";  // It is `self` in place, and may be `input` otherwise.
    if (const std::optional<Match> found = match(*functional, same))
      return call_in_place(*found, *from_value<View*>(call.arguments[0].value));
  }
  if (const std::optional<Match> found = match(view_form(call.op).value_or(""), call)) {
    const int64_t start = Memory::current().now();
    return place_tensors(run(*found->overload, found->values), start,
                         [](const Value& view) -> Value { return make_view(from_value<Tensor>(view)); });
  }
  require_defined(call.op);
  const auto show = [](const Argument& argument) {
    return fmt::format("{}{}{}", argument.keyword, argument.keyword.empty() ? "" : "=", describe(argument.value));
  };
  refuse_operator(Error("`{}` does not convert with these arguments", call.op)
                      .note("they are: {}", join(call.arguments, ", ", show)),
                  call.op);
}

bool has_effects(const Call& call) {
  const bool is_on_tensor = !call.arguments.empty() && call.arguments[0].value.is<View*>();
  return functional_form(call.op) || writes_to_out(call) || (!is_on_tensor && is_among(call.op, kContainerWrites));
}

}  // namespace torchport
