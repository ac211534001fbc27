// One evaluation of a model, at one signature.
#pragma once

#include "lowering/entry/signature.h"

namespace torchport {

struct Attempt {
  Lowered lowered;  // Of use only if there are no diagnostics.
  std::vector<Diagnostic> diagnostics;
  // What another attempt can learn from.
  std::vector<Condition> requirements;
  std::unordered_set<const void*> unmerged_branches;
};

Attempt attempt_lowering(const Model& model, const Registry& registry, const aten::Function& method,
                         const LoweringOptions& options, const Signature& signature,
                         const std::unordered_set<const void*>& assumed_branches);

}  // namespace torchport
