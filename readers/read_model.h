// Reads a model file of any format, which is told by its content and never by its name.
#pragma once

#include <filesystem>

#include "graph/model.h"

namespace torchport {

/// Tensors are left in the file, so damage to them shows only when they are used.
Model read_model(const std::filesystem::path& path);
Model read_model(Buffer content);
/// After a refusal, `model` has what was read up to the fault. Its `format` is empty if not even that was told.
void read_into(Model& model, const std::filesystem::path& path);

/// Whether a file is in one of the formats, as opposed to text, a picture or any other stranger.
bool has_known_format(const std::filesystem::path& path);

}  // namespace torchport
