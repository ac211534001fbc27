#include "readers/exported/control_flow.h"

#include <algorithm>
#include <array>

namespace torchport::exported {
namespace {

using aten::Operand;
using Call = HigherOrderCall;

const Operands& list(const Call& call, size_t index) {
  require(index < call.inputs.size(), "the exported program is corrupted: a higher-order operator lacks an input");
  return call.inputs[index];
}

const Operand& one(const Call& call, size_t index) {
  require(!list(call, index).empty(), "the exported program is corrupted: a higher-order operator has an empty input");
  return call.inputs[index][0];
}

Operands operator+(Operands first, const Operands& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// The inputs from `first` on, flat.
Operands rest(const Call& call, size_t first) {
  Operands all;
  for (size_t index = first; index < call.inputs.size(); ++index) all = std::move(all) + call.inputs[index];
  return all;
}

Operands unpack(Emitter& out, const Operand& tuple, size_t count) {
  return out.add({.op = "prim::Unpack", .operands = {tuple}}, count);
}

Operands invoke(Emitter& out, const Operand& graph, const Operands& arguments, size_t count) {
  return unpack(out, out.add("prim::CallFunction", Operands{graph} + arguments), count);
}

Operands branch(const Call& call, const std::function<Operands(size_t input)>& arm) {
  const Operand condition = call.out.add("aten::Bool", {one(call, 0)});
  std::vector blocks{call.out.block([&] { return arm(1); }), call.out.block([&] { return arm(2); })};
  return call.out.add({.op = "prim::If", .operands = {condition}, .blocks = std::move(blocks)}, call.result_count);
}

// `body` takes the index and the carried values, and gives the next condition and those.
Operands loop(Emitter& out, const Operand& most, const Operand& condition, const Operands& initial,
              const std::function<Operands(const Operand&, const Operands&)>& body) {
  aten::Block block = out.block([&] {
    const Operand index = out.parameter();
    Operands carried;
    while (carried.size() < initial.size()) carried.push_back(out.parameter());
    return body(index, carried);
  });
  return out.add({.op = "prim::Loop", .operands = Operands{most, condition} + initial, .blocks = {std::move(block)}},
                 initial.size());
}

// Calls `graph` on the carried values, a row of each of `scanned`, and `extra`. It gives the next carried values and
// then rows, which are stacked.
Operands scan_rows(const Call& call, const Operands& initial, size_t scanned) {
  Emitter& out = call.out;
  const Operand zero = literal(int64_t{0});
  Operands lists;
  while (initial.size() + lists.size() < call.result_count)
    lists.push_back(out.add("prim::ListConstruct", {}, {"List", {{"Tensor"}}}));
  const Operand length = out.add("aten::size", {one(call, scanned), zero});
  Operands results = loop(out, length, literal(true), initial, [&](const Operand& index, Operands arguments) {
    for (const Operand& tensor : list(call, scanned))
      arguments.push_back(out.add("aten::select", {tensor, zero, index}));
    Operands next = invoke(out, one(call, 0), arguments + rest(call, scanned + 1), initial.size() + lists.size());
    for (size_t i = 0; i < lists.size(); ++i) out.add("aten::append", {lists[i], next[initial.size() + i]});
    next.resize(initial.size());
    return Operands{literal(true)} + next;
  });
  for (const Operand& rows : lists) results.push_back(out.add("aten::stack", {rows, zero}));
  return results;
}

// (predicate, true graph, false graph, operands)
Operands cond(const Call& call) {
  return branch(call,
                [&](size_t graph) { return invoke(call.out, one(call, graph), rest(call, 3), call.result_count); });
}

// (predicate, number, number)
Operands choose_number(const Call& call) {
  return branch(call, [&](size_t number) { return Operands(call.result_count, one(call, number)); });
}

// (condition graph, body graph, carried, extra)
Operands while_loop(const Call& call) {
  Emitter& out = call.out;
  const auto goes_on = [&](const Operands& carried) {
    return out.add("aten::Bool", invoke(out, one(call, 0), carried + rest(call, 3), 1));
  };
  const Operand forever = literal(std::numeric_limits<int64_t>::max());
  return loop(out, forever, goes_on(list(call, 2)), list(call, 2), [&](const Operand&, const Operands& carried) {
    const Operands next = invoke(out, one(call, 1), carried + rest(call, 3), carried.size());
    return Operands{goes_on(next)} + next;
  });
}

// (graph, mapped, extra)
Operands map(const Call& call) { return scan_rows(call, {}, 1); }

// (graph, initial, scanned, extra)
Operands scan(const Call& call) { return scan_rows(call, list(call, 1), 2); }

// A wrapper that means nothing to inference.
template <size_t kGraph, size_t kFirstOperand>
Operands just_call(const Call& call) {
  return invoke(call.out, one(call, kGraph), rest(call, kFirstOperand), call.result_count);
}

// (device, dtype, enabled, cache flag, graph, operands). It changes dtypes unseen, and only on its device.
Operands autocast(const Call& call) {
  const auto is = [&](size_t index, auto wanted) {
    const auto* constant = std::get_if<Datum>(&one(call, index).source);
    const auto* value = constant != nullptr ? constant->get_if<decltype(wanted)>() : nullptr;
    return value != nullptr && *value == wanted;
  };
  if (is(2, false) || !is(0, std::string_view("cpu"))) return just_call<4, 5>(call);
  return unpack(call.out, call.out.add("higher_order::autocast", rest(call, 0)), call.result_count);
}

constexpr auto kExpansions = std::to_array<std::pair<std::string_view, Expansion>>({
    {"torch.ops.higher_order.cond", cond},
    {"torch.ops.higher_order.while_loop", while_loop},
    {"torch.ops.higher_order.map_impl", map},
    {"torch.ops.higher_order.scan", scan},
    {"torch.ops.higher_order.wrap_with_autocast", autocast},
    {"torch.ops.higher_order.wrap_with_set_grad_enabled", just_call<1, 2>},
    {"torch._higher_order_ops.wrap.wrap_with_set_grad_enabled", just_call<1, 2>},
    {"torch.ops.higher_order.invoke_subgraph", just_call<0, 2>},
    {"torch.ops.higher_order.strict_mode", just_call<0, 1>},
    {"torch.sym_ite", choose_number},
});

}  // namespace

Expansion find_expansion(std::string_view target) {
  for (const auto& [name, expansion] : kExpansions)
    if (name == target) return expansion;
  return nullptr;
}

}  // namespace torchport::exported
