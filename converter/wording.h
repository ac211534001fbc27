// Numbers and tables as people read them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace torchport {

/// As `1 node` or `2 nodes`.
std::string counted(size_t count, std::string_view noun);
/// As `97.4 MB`.
std::string byte_size(uint64_t bytes);
/// Indented lines whose cells line up. A row's last cell is free to be long. Cells are made printable.
std::string table(const std::vector<std::vector<std::string>>& rows);

}  // namespace torchport
