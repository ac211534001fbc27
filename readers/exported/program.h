// One exported program, as a method of the model's root.
#pragma once

#include "graph/model.h"
#include "readers/json.h"

namespace torchport::exported {

inline constexpr std::string_view kRootClass = "ExportedProgram";

/// A weight, and the name of the root's attribute that holds it.
struct Weight {
  std::string_view attribute;
  Datum value;
};
/// By the names that the program uses.
using Weights = std::map<std::string, Weight, std::less<>>;

void read_program(const Json& program, std::string_view method, const Weights& weights, Model& model);

}  // namespace torchport::exported
