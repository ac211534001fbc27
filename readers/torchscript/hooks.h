// Makes the root module's `forward` run its hooks.
//
// The hooks of a submodule are explicit calls in its caller's code. The root has no caller in the file: PyTorch runs
// its hooks when the loaded module is called, so they are part of what the model computes.
#pragma once

#include "graph/model.h"

namespace torchport::torchscript {

/// The hooks are methods of the class, to be run `before` and `after` its `forward`.
void apply_hooks(const std::string& class_name, std::span<const std::string_view> before,
                 std::span<const std::string_view> after, Model& model);

}  // namespace torchport::torchscript
