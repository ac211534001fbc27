// The input file as memory that costs nothing until it is read, and nothing again afterwards.
#pragma once

#include <filesystem>

#include "graph/windows.h"

namespace torchport {

Buffer map_file(const std::filesystem::path& path);

/// `part` lies within `file`, and is read through windows.
std::shared_ptr<const Storage> storage_in(const Buffer& file, Bytes part);

}  // namespace torchport
