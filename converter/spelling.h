// The values of options, as people type them: spaces around the parts, and the letter case of keywords, do not matter.
//
// Every refusal here is a `UsageError`.
#pragma once

#include "converter/convert.h"
#include "lowering/lower.h"

namespace torchport {

LoweringOptions lowering_options(const ConvertOptions& options);

std::string trimmed(std::string_view text);
/// Trimmed, and in lower case.
std::string keyword(std::string_view text);
/// The trimmed texts before and after the first `=`.
std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view example);

}  // namespace torchport
