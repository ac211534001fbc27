#include <random>

#include "graph/aten_text.h"
#include "lowering/entry/state.h"
#include "lowering/ir/passes/optimize.h"
#include "lowering/ir/text.h"
#include "lowering/lower.h"
#include "tests/golden.h"

namespace torchport {
namespace {

TEST(Evaluator, Goldens) {
  check_goldens("tests/lowering/evaluated", [](Scanner command, const std::string& input) {
    command.expect("lower");
    LoweringOptions options;
    if (command.take("keeping")) options.kept_operators.emplace_back(command.name("an operator", ":"));
    Model model;
    parse_aten(input, model);
    Lowered lowered = lower_model(model, options);
    ir::optimize(lowered.graph);
    return to_text(lowered.graph);
  });
}

TEST(Registry, EachSchemaFitsItsLowering) {
  const Registry registry = standard_operators();
  for (const std::string_view name : registry.names())
    for (const Registry::Overload& overload : *registry.find(name)) EXPECT_NO_THROW(overload.schema()) << overload.text;
}

// A matrix as PyTorch holds it: shared memory, and where in it each element is.
struct Strided {
  std::shared_ptr<Ints> memory;
  std::vector<Ints> rows;

  static Strided holding(const Ints& values, size_t width) {
    Strided made{std::make_shared<Ints>(values), std::vector<Ints>(values.size() / width)};
    for (int64_t i = 0; i < std::ssize(values); ++i) made.rows[i / width].push_back(i);
    return made;
  }
  Ints places() const {
    Ints all;
    for (const Ints& row : rows) all.insert(all.end(), row.begin(), row.end());
    return all;
  }
  Ints values() const {
    Ints all = places();
    for (int64_t& place : all) place = (*memory)[place];
    return all;
  }
  /// The distance from each element to the next, if it is always the same.
  std::optional<int64_t> step() const {
    const Ints all = places();
    for (size_t i = 2; i < all.size(); ++i)
      if (all[i] - all[i - 1] != all[1] - all[0]) return std::nullopt;
    return all.size() > 1 ? all[1] - all[0] : 1;
  }
};

// Does one random thing to `x`, and gives it as aten text too.
std::pair<Strided, std::string> act_on(const Strided& x, const std::string& name, std::mt19937& random) {
  Strided result{x.memory};
  const size_t start = random() % x.rows.size();
  const size_t step = 1 + random() % 2;
  switch (random() % 6) {
    case 0:
      result.rows.resize(x.rows[0].size());
      for (const Ints& row : x.rows)
        for (size_t column = 0; column < row.size(); ++column) result.rows[column].push_back(row[column]);
      return {result, fmt::format("aten::t({})", name)};
    case 1:
      for (size_t row = start; row < x.rows.size(); row += step) result.rows.push_back(x.rows[row]);
      return {result, fmt::format("aten::slice({}, 0, {}, None, {})", name, start, step)};
    case 2:
      result.rows = {x.places()};
      return {x.step() ? result : Strided::holding(x.values(), x.places().size()),
              fmt::format("aten::reshape({}, [1, -1])", name)};
    case 3:
      return {x.step() == 1 ? x : Strided::holding(x.values(), x.rows[0].size()),
              fmt::format("aten::contiguous({})", name)};
    default: {
      const int64_t added = 100 * static_cast<int64_t>(1 + random() % 9);
      for (const int64_t place : x.places()) (*x.memory)[place] += added;
      return {x, fmt::format("aten::add_({}, {})", name, added)};
    }
  }
}

TEST(Views, AgreeWithPlainStridedMemory) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::vector tensors{Strided::holding({0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}, 4)};
    std::string text = "graph():\n%all = aten::arange(12)\n%t0 = aten::view(%all, [3, 4])\n";
    std::string results = "%t0";
    for (size_t i = 1; i < 10; ++i) {
      const size_t source = random() % i;
      const auto [made, call] = act_on(tensors[source], fmt::format("%t{}", source), random);
      tensors.push_back(made);
      text += fmt::format("%t{} = {}\n", i, call);
      results += fmt::format(", %t{}", i);
    }
    Model model;
    parse_aten(text + "return " + results, model);
    const Lowered lowered = lower_model(model, {});
    for (size_t i = 0; i < tensors.size(); ++i)
      ASSERT_EQ(evaluate_constant(lowered.graph.body.results[i]).integers(), tensors[i].values())
          << "%t" << i << " of\n"
          << text;
  }
}

}  // namespace
}  // namespace torchport
