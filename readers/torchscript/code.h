// Compiles the code files of a TorchScript model into its classes and functions.
#pragma once

#include "graph/model.h"

namespace torchport::torchscript {

struct CodeFile {
  std::string name;       // For people.
  std::string qualifier;  // What the names that it defines start with, as `__torch__.models`.
  Buffer content;
  std::function<Buffer()> debug_records;  // May be empty.
};

/// The files may refer to each other in any order, and to `constants` as `CONSTANTS.c0` and on.
void add_code(std::vector<CodeFile> files, std::span<const Datum> constants, Model& model);

/// Reads an annotation such as `List[int]`.
aten::Type parse_type(std::string_view text, Heap& heap);

}  // namespace torchport::torchscript
