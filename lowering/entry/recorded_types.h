// Reconciles `--input` with the signature that an exported program recorded.
#pragma once

#include "lowering/entry/signature.h"

namespace torchport {

/// Gives each input without a type its recorded one, and restates `guards` in the sizes that the inputs now have.
void apply_recorded_types(Signature& signature, const std::vector<const aten::Value*>& recorded,
                          const std::vector<Condition>& guards);

}  // namespace torchport
