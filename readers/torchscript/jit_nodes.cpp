#include "readers/torchscript/jit_nodes.h"

#include <array>

namespace torchport::torchscript {
namespace {

struct Respelling {
  std::string_view from;
  std::string_view to;         // Empty for a node that only changes the static type of its operand.
  std::string_view attribute;  // For `prim::GetAttr`.
};

constexpr auto kRespellings = std::to_array<Respelling>({
    {"prim::TupleUnpack", "prim::Unpack"},
    {"prim::ListUnpack", "prim::Unpack"},
    {"prim::TupleIndex", "aten::__getitem__"},
    {"prim::ModuleContainerIndex", "aten::__getitem__"},
    {"prim::TupleSlice", "aten::slice"},
    {"prim::ConstantChunk", "aten::chunk"},
    {"prim::EnumName", "prim::GetAttr", "name"},
    {"prim::EnumValue", "prim::GetAttr", "value"},
    {"aten::IntImplicit", "aten::Int"},
    {"aten::FloatImplicit", "aten::Float"},
    {"prim::unchecked_cast", ""},
    {"prim::unchecked_unwrap_optional", ""},
});

/// `prim::tolist(tensor, rank, element code)` has its result's type in its operands.
void take_list_type(aten::Node& node) {
  static constexpr std::array kElements{"int", "float", "bool", "complex"};
  const auto number = [&](size_t index, int64_t limit) {
    const auto* operand = index < node.operands.size() ? std::get_if<Datum>(&node.operands[index].source) : nullptr;
    const int64_t value = operand != nullptr ? operand->as<int64_t>("an operand of `tolist`") : -1;
    require(0 <= value && value < limit, "the result of `tolist` has no known type");
    return value;
  };
  node.type = {kElements.at(number(2, kElements.size()))};
  for (int64_t rank = number(1, 64); rank > 0; --rank) node.type = {"List", {node.type}};
  node.operands.resize(1);
}

}  // namespace

Operands add_jit_node(aten::Node node, size_t result_count, Emitter& emitter) {
  if (node.op == "prim::tolist") take_list_type(node);
  for (const auto& [from, to, attribute] : kRespellings) {
    if (node.op != from) continue;
    if (to.empty()) {
      require(node.operands.size() == 1 && result_count == 1, "`{}` should have one operand and one result", from);
      return node.operands;
    }
    node.op = to;
    node.overload = "";
    if (!attribute.empty()) node.operands.push_back(literal_text(attribute));
  }
  return emitter.add(std::move(node), result_count);
}

}  // namespace torchport::torchscript
