// The files behind `--vocab` and `--labels`: UTF-8 text with one entry a line.
//
// A byte-order mark, CRLF and a missing last newline make no difference. All else does, since a line's number is its
// id: spaces and case count, and an empty line is an entry.
#pragma once

#include "converter/convert.h"
#include "lowering/lower.h"

namespace torchport {

/// The files that the options name. Refuses options that are misspelled.
std::vector<std::filesystem::path> word_list_files(const ConvertOptions& options);

/// Puts the vocabularies and labels inside the graph.
void add_word_lists(Lowered& lowered, const ConvertOptions& options);

}  // namespace torchport
