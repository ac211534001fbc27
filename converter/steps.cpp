#include "converter/steps.h"

namespace torchport {

void require_graph(const Model& model) {
  if (model.has_graph()) return;
  throw Error("this {} holds weights but no graph, so there is no computation to convert", model.format)
      .note("`torch.save` keeps a model's numbers, and leaves what it does with them in its Python class")
      .help("load the model in Python as you usually do, and save its graph with these two lines:")
      .help("    program = torch.export.export(model.eval(), (example_input,))")
      .help("    torch.export.save(program, \"model.pt2\")")
      .help("or take only the weights, with `-o weights.safetensors` or `-o weights.npz`");
}

std::vector<Diagnostic> refusal_of(const std::function<void()>& attempt) try {
  attempt();
  return {};
} catch (const std::exception&) {
  return current_diagnostics();
}

std::vector<Summary::Port> ports(const std::vector<std::string>& names, const Tensors& values) {
  std::vector<Summary::Port> all;
  for (size_t i = 0; i < names.size(); ++i) all.push_back({names[i], to_string(values[i].type())});
  return all;
}

}  // namespace torchport
