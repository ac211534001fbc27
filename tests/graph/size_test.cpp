#include <gtest/gtest.h>

#include <map>
#include <random>

#include "graph/error.h"
#include "graph/size_text.h"

namespace torchport {
namespace {

// Names from `u` on come from data, and may be 0.
Size parsed(std::string_view text) {
  Scanner in(text);
  return parse_size(in, [](std::string_view name) {
    return Size::symbol(std::string(name), name >= "u" ? kCountRange : kInputSizeRange);
  });
}

Shape shape(std::string_view text) {
  Scanner in(text);
  return parse_shape(in);
}

TEST(Size, IsSimplifiedAsItIsBuilt) {
  struct Case {
    const char *given, *want;
  };
  for (auto [given, want] : {
           Case{"(2*n+2)//2", "n+1"},
           Case{"-7//2", "-4"},
           Case{"7%-2", "-1"},
           Case{"((h-1)//2+1-1)//2+1", "(h+3)//4"},
           Case{"(b*(h//2+1)*64)//(h//2+1)", "64*b"},
           Case{"(b*n)//(2*b)", "n//2"},
           Case{"(4*n+3)%2", "1"},
           Case{"(n+(7-n%7)%7)%7", "0"},
           Case{"min(n,9223372036854775807)", "n"},
           Case{"min(n,1)", "1"},
           Case{"min(u,1)", "min(u,1)"},
           Case{"max(n,min(n,512))", "n"},
           Case{"n-n//2>=0", "1"},
           Case{"n*m>=n", "1"},
           Case{"2*n==3", "0"},
           Case{"b*n==b*m", "m==n"},
           Case{"2*n>8", "n>=5"},
           Case{"u==3?3:u", "u"},
       })
    EXPECT_EQ(to_string(parsed(given)), want) << given;
}

TEST(Size, RefusesOverflowAndDivisionByZero) {
  for (const char* text : {"9223372036854775807+1", "n//0", "4294967296*4294967296*n"})
    EXPECT_THROW(parsed(text), Error) << text;
}

// The same random operations, on numbers and on symbols that stand for them, must agree.
TEST(Size, AgreesWithPlainArithmetic) {
  using enum Size::Kind;
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    const std::map<std::string, int64_t> values{{"n", 1 + random() % 9}, {"m", 1 + random() % 4}, {"u", random() % 3}};
    std::vector<std::pair<Size, Size>> pool{{1, 1}, {2, 2}, {-3, -3}, {4, 4}};
    for (const auto& [name, value] : values) pool.emplace_back(parsed(name), value);
    for (int step = 0; step < 7; ++step) {
      const auto kind = static_cast<Size::Kind>(2 + random() % 9);
      std::vector<Size> symbolic;
      std::vector<Size> plain;
      for (int i = 0; i < (kind == kChoice ? 3 : 2); ++i) {
        const auto& picked = pool[random() % pool.size()];
        symbolic.push_back(picked.first);
        plain.push_back(picked.second);
      }
      if ((kind == kQuotient || kind == kRemainder) && plain[1] == 0) continue;
      const auto [built, want] = pool.emplace_back(make_size(kind, symbolic), make_size(kind, plain));
      const auto evaluate = [&](const Size& of) {
        return substitute(of, [&](const Size& s) { return values.at(s.name()); });
      };
      ASSERT_EQ(evaluate(built).constant(), want.constant()) << to_string(built);
      ASSERT_EQ(evaluate(parsed(to_string(built))).constant(), want.constant()) << to_string(built);
      ASSERT_TRUE(built.range().min <= want.constant() && want.constant() <= built.range().max) << to_string(built);
    }
  }
}

TEST(Broadcast, AlignsShapesFromTheRight) {
  struct Case {
    const char *a, *b, *want;
  };
  for (auto [a, b, want] : {
           Case{"[2,3]", "[3]", "[2,3]"},
           Case{"[]", "[0]", "[0]"},
           Case{"[n,1]", "[1,m]", "[n,m]"},
           Case{"[n]", "[4]", "[4]"},
           Case{"[max(n,m)]", "[n]", "[max(m,n)]"},
       })
    EXPECT_EQ(to_string(broadcast(shape(a), shape(b))), want) << a << " with " << b;
  EXPECT_EQ(to_string(broadcast(broadcast(parsed("u"), parsed("v")), parsed("v"))), "u==1?v:u");
  EXPECT_THROW(broadcast(shape("[2]"), shape("[3]")), Error);
}

}  // namespace
}  // namespace torchport
