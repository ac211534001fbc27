#include "converter/json.h"

#include <nlohmann/json.hpp>

#include "converter/inspect/inspect.h"

namespace torchport {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SourceLine, file, line, column, length, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Diagnostic, message, where, module, missing_operator, notes, help)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary::File, path, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary::Port, name, type)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Summary, files, contents, inputs, outputs, guards, remarks)
NLOHMANN_JSON_SERIALIZE_ENUM(ModelOutcome::Status, {{ModelOutcome::Status::kFailed, "failed"},
                                                    {ModelOutcome::Status::kConverted, "converted"},
                                                    {ModelOutcome::Status::kUpToDate, "up_to_date"},
                                                    {ModelOutcome::Status::kSkipped, "skipped"}})
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ModelOutcome, model, status, summary, diagnostics)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Comparison, case_file, output, passed, absolute_error, relative_error, differing,
                                   elements, worst_at, actual, expected)

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Verdict, target, command, blockers)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Sizes, file, stored, compressed, overhead)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Total, name, count, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Global, name, is_known)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Values, min, max, nan, infinite, histogram)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Tensor, name, dtype, shape, bytes, is_parameter, is_repeat, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Item, name, text, tensor, items)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Entry, name, size, compressed_size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Extra, name, size, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Piece, text, source)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Code, name, pieces)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Operand, text, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection::Node, op, name, scope, source, operands, results)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Inspection, file, format, version, faults, methods, inputs, outputs, state, guards,
                                   verdicts, operators, globals, sizes, parameter_count, dtypes, devices, tensors, tree,
                                   entries, extras, code, nodes, sources)

namespace {

// A name in a model file, or of one, need not be UTF-8.
std::string line_of(const nlohmann::json& value) {
  return value.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace) + "\n";
}

template <class T>
std::optional<T> parse(std::string_view line) try {
  return nlohmann::json::parse(line).get<T>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace

std::string json_line(const Summary& summary) { return line_of(summary); }
std::string json_line(const ModelOutcome& outcome) { return line_of(outcome); }
std::string json_line(const Inspection& inspection) { return line_of(inspection); }
std::string json_line(const std::vector<Diagnostic>& diagnostics) { return line_of({{"error", diagnostics}}); }
std::string json_line(const Verification& verification) {
  return line_of({{"passed", verification.passed()}, {"comparisons", verification.comparisons}});
}

std::optional<Summary> parse_summary(std::string_view line) { return parse<Summary>(line); }
std::optional<ModelOutcome> parse_outcome(std::string_view line) { return parse<ModelOutcome>(line); }

}  // namespace torchport
