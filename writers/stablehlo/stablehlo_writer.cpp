#include "writers/stablehlo/stablehlo_writer.h"

#include <unordered_set>

#include "lowering/ir/passes/dead_code.h"
#include "lowering/ir/passes/legalize.h"
#include "lowering/ir/passes/rewrite.h"
#include "writers/stablehlo/forms.h"
#include "writers/stablehlo/module_text.h"

namespace torchport {
namespace {

// Refuses each node that is the first to have some number from data as a size.
class SizeChecker : public ir::Rewriter {
 public:
  using Rewriter::Rewriter;

 private:
  void visit(const ir::Node& node) override {
    const size_t known = refused_.size();
    copy(node);
    const bool is_refused_inside = refused_.size() > known;
    for (const Tensor& result : node.results)
      for (const Size& size : result.shape())
        for (const Size& symbol : symbols_in(size))
          if (ir::is_data_dependent(symbol)) refused_.insert(symbol);
    if (is_refused_inside || refused_.size() == known) return;
    throw Error("StableHLO cannot do this `{}`, since the size of its result is known only as the model runs",
                node.origin.op.empty() ? ir::name_of(node.op) : node.origin.op)
        .note("every size has to follow from the shapes of the inputs, by integer arithmetic");
  }

  std::unordered_set<Size> refused_;
};

}  // namespace

int64_t write_stablehlo(ir::Graph& graph, const Sink& sink) {
  ir::remove_dead_code(graph);
  SizeChecker(graph).run();
  ir::legalize(graph, stablehlo::all_forms(), 0, "StableHLO");
  SizeChecker(graph).run();  // Expansions may have brought more.
  return stablehlo::print_module(graph, sink);
}

}  // namespace torchport
