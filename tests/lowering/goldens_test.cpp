#include <map>

#include "graph/aten_text.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/float16.h"
#include "lowering/ir/passes/legalize.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/text.h"
#include "lowering/lower.h"
#include "tests/golden.h"

namespace torchport {
namespace {

void legalize_for_small_target(ir::Graph& graph) {
  ir::Target target;
  target.add({{ir::Function::kExp, "Exp", {{kFloat32}}}, {ir::Function::kMax, "Max", {{kFloat32, kInt32}}}});
  target.add<ir::Cast>({{kInt8, kInt32, kFloat32, kFloat64}},
                       [](const ir::Cast&, const ir::Site& at) { return at.node("Cast", at.in); });
  legalize(graph, target, 0, "the small target");
}

TEST(Lowering, Goldens) {
  static const std::map<std::string_view, void (*)(ir::Graph&)> kPasses{
      {"dead_code", ir::remove_dead_code},     {"simplify", ir::simplify},
      {"fold_weights", ir::fold_weights},      {"cancel_reshapes", ir::cancel_reshapes},
      {"group_slices", ir::group_slices},      {"split_layers", ir::split_layers},
      {"float16", ir::narrow_to_float16},      {"fold_batch_norms", ir::fold_batch_norms},
      {"legalize", legalize_for_small_target}, {"optimize", ir::optimize},
  };
  check_goldens("tests/lowering/goldens", [](Scanner command, const std::string& input) {
    Model model;
    const bool is_aten = command.take("lower");
    if (is_aten) parse_aten(input, model);
    ir::Graph graph = is_aten ? lower_model(model, {}).graph : ir::parse_graph(input);
    while (!command.at_end()) kPasses.at(command.name("a pass"))(graph);
    const std::string text = to_text(graph);
    if (!input.starts_with("# run: legalize")) {
      EXPECT_EQ(to_text(ir::parse_graph(text)), text) << "does not read back";
    }
    return text;
  });
}

TEST(DeadCode, TellsWhichInputsAValueDependsOn) {
  const ir::Graph graph = ir::parse_graph(R"(
    graph(%x: float32[n], %y: float32[m], %z: float32[m]):
      %twice = add %x, %x
      %ones = broadcast(shape=[m]) 1.0
      return %twice, %ones, %z)");
  const Tensors& results = graph.body.results;
  EXPECT_EQ(live_inputs(graph, {results[0]}), (std::vector{true, false, false}));
  EXPECT_EQ(live_inputs(graph, {results[1]}), (std::vector{false, true, false}));
  EXPECT_EQ(live_inputs(graph, {results[0], results[2]}), (std::vector{true, true, true}));
}

}  // namespace
}  // namespace torchport
