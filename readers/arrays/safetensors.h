// Reads safetensors: the length of a JSON header, the header with each tensor's type and place, and then their bytes.
#pragma once

#include "readers/model_file.h"

namespace torchport {

/// It has no magic, but the length is far below 2^32 and the header is an object.
inline bool is_safetensors(const ModelFile& file) { return file.has_at(4, std::string_view("\0\0\0\0{", 5)); }
void read_safetensors(const ModelFile& file, Model& model);

}  // namespace torchport
