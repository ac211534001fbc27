#include <csignal>

#include "converter/batch/isolation.h"
#include "converter/verify/arrays.h"
#include "converter/verify/matchers.h"

namespace torchport {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

TEST(Matcher, PassesOnWhatPyTorchGave) {
  EXPECT_THAT("samples/shapes.pt", MatchesCases({"samples/shapes-1.npz", "samples/shapes-2.npz"}));
  EXPECT_THAT((ConvertOptions{.model = "samples/repeats.pt2", .opset = 13}),
              MatchesCases({"samples/repeats-2.npz"}, {.atol = 1e-3}));
  EXPECT_THAT("samples/listener.pt", MatchesCases({"samples/listener-1.npz", "samples/listener-2.npz"}));
}

TEST(Matcher, ExplainsAFailure) {
  struct Case {
    const char *model, *recorded, *want;
  };
  for (auto [model, recorded, want] : {
           Case{"samples/listener.pt", "samples/listener-2.npz", "MISMATCH"},
           Case{"samples/shapes.pt", "samples/listener-1.npz", "no array `image`"},
           Case{"samples/absent.onnx", "samples/shapes-1.npz", "no file"},
       }) {
    testing::StringMatchResultListener listener;
    EXPECT_FALSE(testing::ExplainMatchResult(MatchesCases({recorded}), model, &listener)) << model;
    EXPECT_THAT(listener.str(), HasSubstr(want));
  }
}

TEST(Compare, JudgesEachElementByItsDtype) {
  constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  struct Case {
    DType dtype;
    double actual, expected;
    bool passes;
    Tolerance tolerance;
  };
  for (const auto& [dtype, actual, expected, passes, tolerance] : {
           Case{kFloat32, 1.0005, 1, true},
           Case{kFloat32, 1.005, 1, false},
           Case{kFloat32, 1.005, 1, true, {.rtol = 0.01}},
           Case{kFloat32, 1.0005, 1, false, {.rtol = 0, .atol = 0}},
           Case{kFloat32, 0, 0, true, {.rtol = 0, .atol = 0}},
           Case{kFloat16, 1.005, 1, true},
           Case{kFloat64, 1.0005, 1, false},
           Case{kFloat32, kNan, kNan, true},
           Case{kFloat32, kNan, 1, false},
           Case{kFloat32, 1, kNan, false},
           Case{kFloat32, kInfinity, kInfinity, true},
           Case{kFloat32, -kInfinity, kInfinity, false},
           Case{kFloat32, 1, kInfinity, false},
           Case{kInt64, 100'001, 100'000, false, {.rtol = 0.01}},
           Case{kBool, 0, 1, false},
       }) {
    const auto array = [&](double value) { return Array{"", TensorData::of(dtype, {1}, std::vector{value})}; };
    EXPECT_EQ(compare(array(actual), array(expected), tolerance).passed, passes) << actual << " against " << expected;
  }
}

TEST(Compare, FindsTheWorstElement) {
  const auto array = [](const Ints& values) { return Array{"", TensorData::of(kInt64, {2, 3}, values)}; };
  constexpr int64_t kBeyondDouble = (int64_t{1} << 60) + 1;
  const Comparison result =
      compare(array({kBeyondDouble, 1, 2, 3, 4, 15}), array({kBeyondDouble - 1, 1, 2, 3, 4, 5}), {});
  EXPECT_EQ(result.differing, 2);
  EXPECT_EQ(result.absolute_error, 10);
  EXPECT_EQ(result.relative_error, 2);
  EXPECT_EQ(worst_difference(result), "[1,2] is 15, not 5");
}

TEST(Isolation, ATaskThatDiesStopsNoOther) {
  const std::string more_than_a_pipe_holds(1 << 20, 'x');
  const auto work = [&](size_t task) {
    if (task == 1) std::raise(SIGKILL);
    return more_than_a_pipe_holds;
  };
  std::vector<std::string> endings(4);
  run_isolated(endings.size(), 2, work, [&](const TaskResult& result) {
    endings[result.task] = result.answer == more_than_a_pipe_holds ? "whole" : result.death;
  });
  EXPECT_THAT(endings, ElementsAre("whole", HasSubstr("signal 9"), "whole", "whole"));
}

}  // namespace
}  // namespace torchport
