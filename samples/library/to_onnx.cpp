// Converts a model through the installed library:  to_onnx MODEL OUTPUT
#include <iostream>

#include "converter/convert.h"

int main(int count, char** arguments) {
  if (count != 3) {
    std::cerr << "usage: to_onnx MODEL OUTPUT\n";
    return 2;
  }
  try {
    const torchport::Summary summary = torchport::convert({.model = arguments[1], .output = arguments[2]});
    for (const auto& [name, type] : summary.inputs) std::cout << name << " is " << type << "\n";
  } catch (const torchport::Error& error) {
    for (const torchport::Diagnostic& diagnostic : error.diagnostics) std::cerr << torchport::render(diagnostic);
    return 1;
  }
}
