// Results as JSON, for scripts. Each is one object on one line, with the names that its struct has.
#pragma once

#include "converter/batch/batch.h"

namespace torchport {

struct Inspection;

std::string json_line(const Summary& summary);
std::string json_line(const ModelOutcome& outcome);
std::string json_line(const Verification& verification);
std::string json_line(const Inspection& inspection);
/// As `{"error": [...]}`.
std::string json_line(const std::vector<Diagnostic>& diagnostics);

// These give nothing for a line that is damaged.
std::optional<Summary> parse_summary(std::string_view line);
std::optional<ModelOutcome> parse_outcome(std::string_view line);

}  // namespace torchport
