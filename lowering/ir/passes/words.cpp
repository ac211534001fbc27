#include "lowering/ir/passes/words.h"

#include <algorithm>
#include <unordered_set>

#include "lowering/ir/build/math.h"
#include "lowering/ir/build/statistics.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/ops/words.h"
#include "lowering/ir/passes/rewrite.h"

namespace torchport::ir {
namespace {

size_t place_of(const std::string& name, const std::vector<std::string>& names, std::string_view kind) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end())
    throw Error("there is no {} `{}`", kind, name).note("the {}s are {}", kind, join(names, ", "));
  return found - names.begin();
}

// Follows the ids for as long as they are only moved about, to each table that they index.
void require_rows(const Graph& graph, Tensor input, const LookUp& vocabulary) {
  std::unordered_set<const Value*> ids{input.value()};
  const auto holds_ids = [&](Tensor x) { return ids.contains(x.value()); };
  for_each_node(graph.body, [&](const Node& node) {
    const Op& op = node.op;
    if (const auto* gather = op.as<Gather>(); gather != nullptr && holds_ids(node.operands[1])) {
      const Size rows = node.operands[0].size(gather->axis);
      if (possibly(rows >= vocabulary.words.size())) return;
      throw located(Error("the vocabulary of `{}` has {} words, but the embedding has {} rows", vocabulary.name,
                          vocabulary.words.size(), rows),
                    node.origin);
    }
    const bool keeps_ids = op.has(kMovesData) || op.as<Cast>() != nullptr || op.as<Relabel>() != nullptr ||
                           op.as<Pad>() != nullptr || op.as<Split>() != nullptr;
    if (keeps_ids && std::ranges::any_of(node.operands, holds_ids))
      for (const Tensor& result : node.results) ids.insert(result.value());
  });
}

class WordTaker : public Rewriter {
 public:
  WordTaker(Graph& graph, size_t place, LookUp vocabulary)
      : Rewriter(graph), place_(place), vocabulary_(std::move(vocabulary)) {}

 private:
  void visit(const Node& node) override { copy(node); }

  Block rebuild(const Block& block) override {
    if (!builder.is_at_top()) return Rewriter::rebuild(block);
    const Tensor ids = block.parameters[place_];
    Tensors parameters = block.parameters;
    parameters[place_] = builder.new_value({kString, ids.shape()});
    return builder.block(parameters, [&] {
      replace({ids}, {cast(emit(vocabulary_, {parameters[place_]}), ids.dtype())});
      visit_all(block);
      return replaced(block.results);
    });
  }

  size_t place_;
  LookUp vocabulary_;
};

}  // namespace

void take_words(Graph& graph, const std::string& input, const std::vector<std::string>& words) {
  const size_t place = place_of(input, graph.input_names, "input");
  const Tensor ids = graph.body.parameters[place];
  require(is_integer(ids.dtype()), "the input `{}` is {}, so it takes no ids of words", input, ids.type());
  require(static_cast<double>(words.size()) - 1 <= highest_value(ids.dtype()), "{} cannot number {} words", ids.dtype(),
          words.size());
  const LookUp vocabulary{input, words};
  require_rows(graph, ids, vocabulary);
  WordTaker(graph, place, vocabulary).run();
}

void give_labels(Graph& graph, const std::string& output, const std::vector<std::string>& labels, size_t place) {
  const Tensor scores = graph.body.results[place_of(output, graph.output_names, "output")];
  require(is_floating(scores.dtype()) && scores.rank() > 0, "the output `{}` is {}, so it holds no scores of classes",
          output, scores.type());
  if (scores.size(-1) != labels.size()) {
    throw Error("there are {} labels, but the output `{}` has {} classes", labels.size(), output, scores.size(-1))
        .note("it is `{}`, and its last axis is taken for the classes", scores.type());
  }
  Builder builder(graph);
  graph.body = builder.block(graph.body.parameters, [&] {
    for (const Node* node : graph.body.nodes) builder.keep(*node);
    Tensors results = graph.body.results;
    results.insert(results.begin() + place, emit(Label{labels}, {arg_extreme(Extreme::kLargest, scores, -1)}));
    return results;
  });
  graph.output_names.insert(graph.output_names.begin() + place, output + ".label");
}

}  // namespace torchport::ir
