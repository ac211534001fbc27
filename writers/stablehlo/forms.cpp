#include "writers/stablehlo/forms.h"

#include <algorithm>

#include "lowering/ir/build/values.h"
#include "lowering/ir/builder.h"
#include "lowering/ir/ops/control.h"
#include "writers/stablehlo/spelling.h"

namespace torchport::stablehlo {
namespace {

// A module cannot fail as it runs. It can earlier, when it is told the shapes of its inputs.
Tensors assertion(const ir::Check& /*op*/, const Site& at) {
  const std::optional<Shape> condition = known_sizes(at.in[1]);
  require(condition && !comes_from_data(condition->front()),
          "StableHLO cannot fail as it runs, and this model has to check a condition on its data");
  const std::string message = fmt::format("the model needs {}", Condition(condition->front()));
  return at.node(kAssertion, at.in,
                 {{"call_target_name", literal("shape_assertion")},
                  {"error_message", literal(message)},
                  {"has_side_effect", "true"}});
}

}  // namespace

ir::Attribute combiner(std::string_view name, DType dtype) {
  return {"region", fmt::format("^bb0(%a: {0}, %b: {0}): %c = stablehlo.{1} %a, %b : {0} stablehlo.return %c : {0}",
                                spell({dtype}), name)};
}

ir::Attribute direction(std::string_view name) {
  return {"comparison_direction", fmt::format("#stablehlo<comparison_direction {}>", name)};
}

bool comes_from_data(const Size& size) { return std::ranges::any_of(symbols_in(size), ir::is_data_dependent); }

const Target& all_forms() {
  static const Target forms = [] {
    Target target;
    target.add<ir::Check>({kAnyType}, assertion);
    add_elementwise_forms(target);
    add_fourier_forms(target);
    add_indexed_forms(target);
    add_movement_forms(target);
    add_reduction_forms(target);
    return target;
  }();
  return forms;
}

}  // namespace torchport::stablehlo
