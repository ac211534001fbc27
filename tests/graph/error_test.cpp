#include "graph/error.h"

#include <gtest/gtest.h>

namespace torchport {
namespace {

TEST(Diagnostic, PointsAtThePythonLine) {
  Diagnostic diagnostic = Error("the weight takes {} channels", 3).note("a note").help("some advice").diagnostics[0];
  diagnostic.where = {"net.py", 41, 9, 12, "    x = self.conv(x)"};
  diagnostic.module = "stem.conv";
  EXPECT_EQ(render(diagnostic), R"(error: the weight takes 3 channels
  --> net.py:41:9, in module `stem.conv`
41 |     x = self.conv(x)
   |         ^^^^^^^^^^^^
   = note: a note
   = help: some advice
)");
}

TEST(Diagnostic, KeepsControlCharactersFromTheTerminal) {
  EXPECT_EQ(printable("größe\x1b[2J\xc2\x9b\xff"), "größe\\x1b[2J\\xc2\\x9b\\xff");
}

}  // namespace
}  // namespace torchport
