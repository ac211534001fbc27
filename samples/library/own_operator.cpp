// Converts a model that uses an operator of its author's own:  own_operator MODEL OUTPUT
//
// The operator is taught to torchport in the way that PyTorch's are, as a formula, so every target can take it.
#include <iostream>

#include "converter/convert.h"
#include "lowering/aten/prelude.h"

namespace {

using torchport::Tensor;

void define_operators(torchport::Registry& lower) {
  lower("example::frobnicate(Tensor x, float limit=100.0) -> Tensor",
        [](Tensor x, double limit) { return minimum(x, limit); });
}

}  // namespace

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: own_operator MODEL OUTPUT\n";
    return 2;
  }
  try {
    std::cout << to_text(
        torchport::convert({.model = arguments[1], .output = arguments[2], .define_operators = define_operators}));
  } catch (const torchport::Error& error) {
    for (const torchport::Diagnostic& diagnostic : error.diagnostics) std::cerr << torchport::render(diagnostic);
    return 1;
  }
}
