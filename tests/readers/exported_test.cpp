#include "readers/exported/expressions.h"
#include "readers/read_model.h"
#include "tests/readers/graph_text.h"
#include "tests/readers/zip_of.h"

namespace torchport {
namespace {

using testing::HasSubstr;

struct Case {
  std::string input, want;
};

// `$x` is short for a tensor argument, and `'` for `"`.
std::string json(std::string text) {
  for (size_t at = 0; (at = text.find('$')) != std::string::npos;)
    text.replace(at, 2, fmt::format("{{'as_tensor': {{'name': '{}'}}}}", text[at + 1]));
  std::ranges::replace(text, '\'', '"');
  std::ranges::replace(text, '`', '\'');
  return text;
}

/// A program from `x: float32[s0]` to `y`.
Model program(const std::string& node, const std::string& more = "", const std::string& output = "'user_output': {}") {
  const std::string text = json("{'schema_version': {'major': 8, 'minor': 2}, " + more +
                                "'graph_module': {'graph': {'inputs': [$x], 'outputs': [$y], 'nodes': [{" + node +
                                "}], 'tensor_values': {'x': {'dtype': 7, 'sizes': [{'as_expr': {'expr_str': 's0'}}]}}},"
                                "'signature': {'input_specs': [{'user_input': {}}], 'output_specs': [{" +
                                output + "}]}}}");
  return read_model(buffer_of(zip_of({{"archive_format", "pt2"}, {"models/model.json", text}})));
}

std::string call(const std::string& target, const std::vector<std::string>& arguments,
                 const std::string& result = "$y") {
  const auto input = [](const std::string& argument) { return "{'name': 'a', 'arg': " + argument + "}"; };
  return fmt::format("'target': '{}', 'inputs': [{}], 'outputs': [{}]", target, join(arguments, ", ", input), result);
}

std::string body_of(const std::function<Model()>& read) { return body_or_refusal(read, "ExportedProgram.forward"); }

const std::string kNegate = call("torch.ops.aten.neg.default", {"$x"});
const std::string kGraph = "{'as_graph': {'name': 'g', 'graph': {'inputs': [$x], 'outputs': [$x], 'nodes': []}}}";
const std::string kList = "{'as_tensors': [{'name': 'x'}]}";

std::string autocast(const std::string& device) {
  return call("torch.ops.higher_order.wrap_with_autocast", {"{'as_string': '" + device + "'}", "{'as_none': []}",
                                                            "{'as_bool': true}", "{'as_none': true}", kGraph, "$x"});
}

TEST(ExportedProgram, SpellsNodesAsAten) {
  for (const auto& [node, want] : {
           Case{call("torch.ops.aten.to.dtype",
                     {"{'as_scalar_type': 13}", "{'as_memory_format': 4}", "{'as_layout': 7}"}),
                "%y = aten::to.dtype(a=15, a=1, a=0)"},
           Case{call("torch.ops.my.op.default",
                     {"{'as_floats': [-Infinity, 'NaN', 1]}", "{'as_device': {'type': 'cuda', 'index': 1}}"}),
                R"(my::op(a=[-inf, nan, 1.0], a="cuda:1"))"},
           Case{call("torch.ops.aten.index.Tensor", {"{'as_optional_tensors': [{'as_none': []}, $x]}"}),
                "%0 = prim::ListConstruct(None, %x); %y = aten::index.Tensor(a=%0)"},
           Case{call("torch.ops.aten.unbind.int", {"$x"}, "{'as_tensors': [{'name': 'w'}, {'name': 'y'}]}"),
                "%0 = aten::unbind.int(a=%x); %w, %y = prim::Unpack(%0)"},
           Case{call("_operator.pow", {"{'as_none': null, 'as_int': 2}"}, "{'as_sym_int': {'as_name': 'y'}}"),
                "%0 = aten::pow(2); %y = aten::Int(%0)"},
           Case{call("torch.ops.higher_order.cond", {"$x", kGraph, kGraph, kList}),
                R"(%y = prim::If(%0); block():; %1 = prim::CallFunction("subgraph_1.g", %x))"},
           Case{call("torch.ops.higher_order.map_impl", {kGraph, kList}), "%y = aten::stack(%0, 0)"},
           Case{call("torch.ops.higher_order.with_effects", {"$x", "{'as_operator': 'torch.ops.my.op.default'}", "$x"},
                     "$t, $y"),
                "%y = my::op(a=%x)"},
           Case{autocast("cpu"), "higher_order::autocast("},
           Case{autocast("cuda"), "%0 = prim::CallFunction("},
           Case{call("torch.ops.higher_order.cond", {"$x"}), "lacks an input"},
           Case{call("torch.ops.aten.neg.default", {"$q"}), "value `q` is not defined"},
       })
    EXPECT_THAT(body_of([&, &node = node] { return program(node); }), HasSubstr(want));
}

TEST(ExportedProgram, WritesToAMutatedInput) {
  EXPECT_THAT(body_of([] { return program(kNegate, "", "'user_input_mutation': {'user_input_name': 'x'}"); }),
              HasSubstr("aten::copy_(%x, %y); %1 = prim::TupleConstruct()"));
}

TEST(ExportedProgram, KeepsOnlyRealGuards) {
  const auto guards = [](const std::string& more) {
    return join(program(kNegate, more + ",").functions.begin()->second.guards, "; ");
  };
  EXPECT_EQ(guards("'range_constraints': {'s0': {'min_val': 3, 'max_val': 64}, 'u0': {'max_val': 4}}"),
            "s0>=3; s0<=64");
  EXPECT_EQ(guards("'range_constraints': {'2*s0': {'min_val': 4, 'max_val': 9223372036854775806}}"), "");
  for (auto [code, want] : {
           Case{"N >= 2", ""},
           Case{"64*N != 64", ""},
           Case{"((-2) + N) != 1", ""},
           Case{"(N % (N*(N // 3))) != 0", ""},
           Case{"N > 1 and N > 2", "s0>=3"},
           Case{"not (N != 1)", "s0==1"},
           Case{"N != 5", "s0!=5"},
           Case{"N**2 < 50", "s0*s0<=49"},
           Case{"math.trunc(0.625*torch.sym_float(N)) == 5", "(5*s0)//8==5"},
           Case{"math.ceil(N / 2) <= 4", "(s0+1)//2<=4"},
       }) {
    for (size_t at = 0; (at = code.find('N')) != std::string::npos;) code.replace(at, 1, "L[`x`].size()[0]");
    EXPECT_EQ(guards("'guards_code': ['" + code + "']"), want) << code;
  }
  EXPECT_THAT(body_of([] { return program(kNegate, "'guards_code': ['math.sqrt(L[`x`].size()[0]) < 3'],"); }),
              HasSubstr("prim::RaiseException(\"the program holds only if `math.sqrt("));
}

TEST(ExportedProgram, ReadsBothSpellingsOfASize) {
  EXPECT_EQ(exported::parse_size_expression("FloorDiv(Mul(Integer(3), Symbol('s7', positive=True)), Integer(2))"),
            exported::parse_size_expression("((3*s7)//2)"));
}

TEST(ExportedProgram, PointsAtTheUsersCode) {
  const Model model = program(kNegate + R"(, 'metadata': {
      'nn_module_stack': 'L__self__,,Net;L__self__stem,stem.0,Conv2d',
      'stack_trace': 'File \'net.py\', line 7, in forward\n    return stem(x)\n  File \'site-packages/torch/nn/a.py\', line 9, in f\n    x'})");
  const aten::Node& node = model.functions.begin()->second.body.nodes.at(0);
  const SourceLine where = node.location.source();
  EXPECT_EQ(fmt::format("{}:{} {} in {}", where.file, where.line, where.text, node.module),
            "net.py:7 return stem(x) in stem.0");
}

}  // namespace
}  // namespace torchport
