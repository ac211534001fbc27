// What a file's archive holds besides the model.
#pragma once

#include "converter/inspect/inspect.h"
#include "graph/model.h"

namespace torchport {

Inspection::Sizes archive_sizes(const Model& model, uint64_t file_size);

/// The user's extra files, and the pickles that no reader wanted. The globals that those name join the model's.
std::vector<Inspection::Extra> read_extras(Model& model);

}  // namespace torchport
