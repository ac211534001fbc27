#include "graph/aten_text.h"

#include <gmock/gmock.h>

#include "graph/datum_text.h"

namespace torchport {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

std::string reprinted(std::string_view text) {
  Model model;
  parse_aten(text, model);
  return to_text(model);
}

TEST(AtenText, PrintsWhatItParsed) {
  const std::string text = R"(operator_version 3

class Net(Module):
  parameter weight: Tensor
  field "a b": Dict[str, List[int]]
  constant depth = 3

root Net() with {"weight": float32[2]{0.1, -inf}, "big": bfloat16[64,64]{...}}

Net.forward(%self: Net, %x: float32[n,4], %k: size(2*k), %steps: int = 3, %y: Tensor like bool[1]{True}) -> Tensor:
  guard(n<=64)
  names("top", "")
  %top, %0: int64[n] = aten::max.dim(%x, dim=1) in "stem.0"
  %1 = aten::nan_to_num(%x, nan=nan)
  %all = prim::ListConstruct() as List[Tensor]
  %z = prim::Loop(%steps, True, %top)
    block(%i, %before):
      prim::If(True)
        block():
          aten::append(%all, %before)
          -> ()
        block():
          -> ()
      -> (True, %before)
  return %z

graph():
  %0 = my::op(None, -1, 1e+20, complex(0.0, 1.0), "a\x22", b"\x00", [1, 2], (1,), (), {1: Mode(2)})
  %1 = my::op(complex64[]{1.0, 2.0}, qint8[1]{-3} quantized(float64[]{0.5}, int64[]{1}, None))
  return int64[1]{9223372036854775807}
)";
  EXPECT_EQ(reprinted(text), text);
}

TEST(AtenText, ReturnsSeveralResultsAsATuple) {
  EXPECT_EQ(reprinted("graph(%x): return %x, 1"), "graph(%x):\n  %0 = prim::TupleConstruct(%x, 1)\n  return %0\n");
}

TEST(AtenText, NamesTheFault) {
  struct Case {
    const char *text, *fault;
  };
  for (const Case& row : {
           Case{"graph(): return %x", "`%x` is not defined"},
           Case{"graph(): %x = a::b(%x) return %x", "`%x` is not defined"},
           Case{"graph(): prim::If(1) block(%x): -> () return %x", "`%x` is not defined"},
           Case{"graph(%x, %x): return %x", "`%x` is defined twice"},
           Case{"graph(): return float32[2]{1.0}", "cannot have 1 values"},
           Case{"graph():\n  %x = a::b()\n", "expected an operator but found the end on line 3"},
       })
    EXPECT_THAT([&] { reprinted(row.text); }, ThrowsMessage<Error>(HasSubstr(row.fault))) << row.text;
}

TEST(DatumText, EndsOnACycle) {
  Sequence list;
  list.items = {&list};
  EXPECT_THAT(to_text(&list), HasSubstr("[[...]]"));
}

}  // namespace
}  // namespace torchport
