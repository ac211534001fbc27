// Guesses at inputs that the file does not describe, from how the model uses them.
//
// The model is run with those inputs lost, each marked so that whatever is computed from it can be traced back. The
// first operators with weights that one reaches say what it probably is. These are only proposals: evaluation decides.
#pragma once

#include "lowering/entry/signature.h"

namespace torchport {

/// Ways to complete the signature, best first. Refuses, showing the option to give, if there is none.
std::vector<Signature> propose_signatures(const Model& model, const Registry& registry, const aten::Function& method,
                                          const Signature& partial);

/// The keys that the method reads from one of its dict arguments, in order.
std::vector<std::string> find_dict_keys(const Model& model, const Registry& registry, const aten::Function& method,
                                        std::string_view parameter);

}  // namespace torchport
