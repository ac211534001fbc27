#include "readers/read_model.h"
#include "readers/torchscript/code.h"
#include "tests/readers/graph_text.h"

namespace torchport {
namespace {

using testing::HasSubstr;

struct ScriptCase {
  std::string source;
  std::string want;
};

Model compile(const std::string& source, std::function<Buffer()> debug_records = nullptr) {
  Model model;
  model.root = model.heap.make(Instance{.class_name = "__torch__.Net"});
  const std::vector<Datum> constants{int64_t{7}};
  torchscript::add_code({{"code.py", "__torch__", buffer_of(source), std::move(debug_records)}}, constants, model);
  return model;
}

std::string compile_body(const std::string& body) {
  const std::string source = "def f(x: Tensor,\n    n: int) -> Tensor:\n" + body + R"(
class Pair(NamedTuple):
  a : int
  b : int
class Mode(Enum):
  ADD = 1
)";
  return body_or_refusal([&] { return compile(source); }, "__torch__.f");
}

TEST(TorchScript, CompilesExpressions) {
  for (const auto& [source, want] : std::vector<ScriptCase>{
           {"torch.add(x, n, alpha=2)", "%0 = aten::add(%x, %n, alpha=2); return %0"},
           {"ops.my.op(CONSTANTS.c0)", "%0 = my::op(7); return %0"},
           {"CONSTANTS.c0.weight", R"(%0 = prim::GetAttr(7, "weight"); return %0)"},
           {"[1., -0.25, 1e+20, -inf, -9223372036854775808]", "return [1.0, -0.25, 1e+20, -inf, -9223372036854775808]"},
           {"(1.-2.j, None, {\"k\": ()})", R"(return (complex(1.0, -2.0), None, {"k": ()}))"},
           {R"("gr\0)+\//.\"\n\001")", R"(return "grö\x22\x0a\x01")"},
           {"[x, 1]", "%0 = prim::ListConstruct(%x, 1); return %0"},
           {"(x)[1:3]", "%0 = aten::slice(%x, 1, 3); return %0"},
           {"(getattr(x, \"0\")).run(n, )",
            R"(%0 = prim::GetAttr(%x, "0"); %1 = prim::CallMethod(%0, "run", %n); return %1)"},
           {"unchecked_cast(int, annotate(Optional[int], n))", "return %n"},
           {"annotate(number, x)", "%0 = aten::ScalarImplicit(%x); return %0"},
           {"annotate(List[int], x.tolist())", "%0 = prim::tolist(%x) as List[int]; return %0"},
           {"isinstance(x, (int, List[str]))", "%0 = prim::isinstance(%x) as Union[int, List[str]]; return %0"},
           {"__torch__.Pair(n, 2)", R"(%0 = prim::NamedTupleConstruct("__torch__.Pair", %n, 2); return %0)"},
           {"__torch__.Mode.ADD", R"(%0 = prim::EnumMember("__torch__.Mode", "ADD"); return %0)"},
           {"__torch__.T.__new__(__torch__.T)", R"(%0 = prim::CreateObject("__torch__.T"); return %0)"},
           {"fork(x.run, n)", R"(%0 = prim::CallMethod(%x, "run", %n); return %0)"},
           {"CONSTANTS.c1", "the file lacks this constant"},
           {"y", "`y` has no value here"},
           {"\"open", "a string has no end"},
           {"x + 1", "expected the end of the line"},
           {"ops.prim.If(x)", "the graph is corrupted: a `prim::If` is malformed"},
           {std::string(100'000, '['), "the code is nested more than 500 deep"},
       })
    EXPECT_EQ(compile_body("  return " + source), want) << source.substr(0, 80);
}

TEST(TorchScript, CompilesStatements) {
  for (
      const auto& [source, want] : std::vector<ScriptCase>{
          {"  x, n = n, x\r\n  return (x, n)", "%0 = prim::TupleConstruct(%n, %x); return %0"},
          {"  a, = x\n  x.w = a\n  return None", R"(%a = prim::Unpack(%x); prim::SetAttr(%x, "w", %a); return None)"},
          {"  a = annotate(List[int], [])\n  torch.append(a, n)\n  return a",
           "%a = prim::Constant([]); %0 = aten::append(%a, %n); return %a"},
          {"  _0 = __torch__.g\n  return _0(x, )", R"(%0 = prim::CallFunction("__torch__.g", %x); return %0)"},
          {"  if n:\n    t = torch.neg(x)\n    x, y = t, 1\n  else:\n    pass\n  return torch.add(x, y)",
           "%0 = prim::Uninitialized(); %x.1, %y = prim::If(%n); block():; %t = aten::neg(%x); -> (%t, 1); "
           "block():; -> (%x, %0); %1 = aten::add(%x.1, %y); return %1"},
          {"  for i in range(n):\n    t = torch.add(x, i)\n    x = t\n  return x",
           "%x.1 = prim::Loop(%n, True, %x); block(%i, %x.2):; %t = aten::add(%x.2, %i); -> (True, %t); return %x.1"},
          {"  go = True\n  while go:\n    go = bool(x)\n  return go",
           "prim::Loop(9223372036854775807, True); block(%0):; %go = aten::Bool(%x); -> (%go); return False"},
          {"  with x as y:\n    pass\n  return y",
           R"(%y = prim::CallMethod(%x, "__enter__"); %0 = prim::CallMethod(%x, "__exit__", None, None, None); return %y)"},
          {"  def g():\n    return torch.neg(x)\n  return fork(g)", "%g = aten::neg(%x); return %g"},
          {"  for i in range(n):\n    y = x\n  return y", "`y` has no value here"},
          {"  if n:\n    return x\n  return n", "a `return` must be its function's last statement"},
          {"    pass\n  return x", "the indentation matches no enclosing block"},
      })
    EXPECT_EQ(compile_body(source), want) << source;
}

TEST(TorchScript, ReadsClasses) {
  const Model model = compile(R"(class Net(Module):
  __parameters__ = ["w", ]
  w : Tensor
  __annotations__["0"] = Tuple[()]
  size : Final[Tuple[int, int]] = (3, 3)
  def f(self, d: Device=torch.device("cpu"), m: __torch__.Mode=__torch__.Mode.ADD) -> None:
    return None
class Mode(Enum):
  ADD = "add"
class Layer(ModuleInterface):
  def forward(self, x: Tensor) -> Tensor:
    pass
)");
  for (const char* line : {"parameter w: Tensor", "constant size = (3, 3)", R"(constant ADD = "add")",
                           R"(%d: Device = "cpu", %m: __torch__.Mode = __torch__.Mode("add"))"})
    EXPECT_THAT(to_text(model), HasSubstr(line));
  EXPECT_EQ(model.classes.at("__torch__.Net").fields.at(1).name, "0");
  EXPECT_EQ(model.functions.size(), 1);
}

TEST(TorchScript, RunsTheRootsHooksOnlyWhenItIsCalled) {
  const auto read = [] {
    return compile(R"(class Net(Module):
  __forward_pre_hooks__ = ["before", ]
  __forward_hooks__ = ["watch", ]
  def forward(self, x: Tensor) -> Tensor:
    return x
  def other(self, x: Tensor) -> Tensor:
    return (self).forward(x, )
  def before(self, inputs: Tuple[Tensor]) -> Tensor:
    return (inputs)[0]
  def watch(self, inputs: Tuple[Tensor], output: Tensor) -> NoneType:
    return None
)");
  };
  EXPECT_EQ(body_or_refusal(read, "__torch__.Net.forward"),
            R"(%0 = prim::TupleConstruct(%x); %1 = prim::CallMethod(%self, "before", %0); )"
            R"(%2 = prim::CallMethod(%self, "__forward_without_hooks", %1); %3 = prim::TupleConstruct(%1); )"
            R"(%4 = prim::CallMethod(%self, "watch", %3, %2); return %2)");
  EXPECT_THAT(body_or_refusal(read, "__torch__.Net.other"), HasSubstr("__forward_without_hooks"));
}

TEST(TorchScript, NamesACompiledBackend) {
  const auto read = [] { return compile("class Net(Module):\n  e : __torch__.torch.classes.tensorrt.Engine\n"); };
  EXPECT_EQ(body_or_refusal(read, ""), "the file holds a TensorRT engine, not a PyTorch graph");
}

TEST(TorchScript, FindsTheUsersLineOnlyWhenAsked) {
  // In pickle protocol 0, where `(` opens a tuple, `t` closes it, `V` is a string and `I` an integer.
  const auto one_range = [](const std::string& source) { return "((I0\n((" + source + "I10\ntI13\nI18\nttt"; };
  const std::string stack = R"(V/lib/torch/nn/conv.py(5): f\u000anet.py(41): f\u000a/lib/torch/jit/t.py(9): f\u000a)";
  for (const auto& [pickle, want] : std::vector<ScriptCase>{
           {one_range("Vdef f(x):\\u000a  (x + 1)\\u000a\nVnet.py\n") + ".", "net.py:11:4+5   (x + 1)"},
           {"(VFORMAT_WITH_STRING_TABLE\n(Vdef f(x):\\u000a\nV  (x + 1)\nVnet.py\nt" + one_range("(I0\nI1\ntI2\n") +
                "t.",
            "net.py:11:4+5   (x + 1)"},
           {one_range(stack + "\nVconv.py\n") + ".", "net.py:41:0+0 "},
           {"(I0\nt.", "code.py:2:19+1   return torch.neg(x)"},
       }) {
    int loads = 0;
    const Model model = compile("def f(x):\n  return torch.neg(x)\n", [&, text = pickle] {
      ++loads;
      return buffer_of(text);
    });
    EXPECT_EQ(loads, 0);
    const Location location = model.functions.at("__torch__.f").body.nodes.at(0).location;
    const SourceLine line = location.source();
    EXPECT_EQ(fmt::format("{}:{}:{}+{} {}", line.file, line.line, line.column, line.length, location.source().text),
              want);
    EXPECT_EQ(loads, 1);
  }
}

TEST(IrText, ReadsPrintedGraphs) {
  for (const auto& [source, want] : std::vector<ScriptCase>{
           {"%b : bool = prim::Constant[value=1]() # a.py:1:2\r\n%s : str = prim::Constant[value=\"# ]()\"]()\n"
            "%n : NoneType = prim::Constant()\nreturn (%b, %s, %n)",
            R"-(%0 = prim::TupleConstruct(True, "# ]()", None); return %0)-"},
           {"%h : Double(requires_grad=0, device=cpu) = prim::Constant[value={0.5}]()\n"
            "%y : Float(2, strides=[1]) = aten::mul(%x.1, %h), scope: __module.a # a.py:1:0\nreturn (%y)",
            "%y = aten::mul(%x, float64[]{0.5}); return %y"},
           {"%a : Tensor?[], %b : (int, Dict(str, int)) = prim::ConstantChunk[chunks=2, dim=1](%x.1)\nreturn (%b)",
            "%a, %b = aten::chunk(%x, 2, 1); return %b"},
           {"= prim::If(%x.1)\nblock0():\n%y : Tensor = aten::neg(%x.1)\n-> ()\nblock1():\n-> ()\nreturn (%y)",
            "the graph uses `%y` where it has no value"},
           {"%y : Tensor = prim::If(%x.1)\nblock0():\n-> ()\nblock1():\n-> ()\nreturn (%y)",
            "the graph is corrupted: a `prim::If` is malformed"},
           {"%w : Tensor = prim::GetAttr[name=\"weight\"](%x.1)\nreturn (%w)",
            "the graph needs its module's `weight`, which printed text does not hold"},
           {"%w : Tensor = prim::Constant[value=<Tensor>]()\nreturn (%w)",
            "the graph needs a tensor's values, which printed text does not hold"},
       }) {
    const auto read = [text = "graph(%x.1 : Tensor):\n" + source] { return read_model(buffer_of(text)); };
    EXPECT_EQ(body_or_refusal(read, "__torch__.Graph.forward"), want) << source;
  }
}

}  // namespace
}  // namespace torchport
