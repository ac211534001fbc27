#include "converter/spelling.h"

#include <algorithm>
#include <cctype>
#include <set>
#include <sstream>

#include "graph/scanner.h"

namespace torchport {
namespace {

DType parse_dtype(Scanner& in) {
  std::string name = keyword(in.name("a dtype", "."));
  if (name.starts_with("torch.") || name.starts_with("np.")) name.erase(0, name.find('.') + 1);
  if (const std::optional<DType> dtype = dtype_named(name)) return *dtype;
  throw Error("`{}` is not a dtype", name).help("dtypes have NumPy's names, such as float32, float16, int64 and bool");
}

Size parse_input_size(Scanner& in) {
  if (const std::optional<int64_t> number = in.take_integer()) {
    if (*number < 0)
      throw Error("a size cannot be {}", *number).help("give a size that varies a name, such as `batch`");
    require(*number <= kInputSizeRange.max, "a size cannot be above {}", kInputSizeRange.max);
    return *number;
  }
  const std::string name(in.name("a size"));
  require(std::isdigit(static_cast<unsigned char>(name[0])) == 0, "`{}` is neither a size nor a name", name);
  // As a name it would quietly tie together all the axes that have it.
  if (name == "None") throw Error("a size cannot be None").help("give a size that varies a name, such as `batch`");
  return Size::symbol(name);
}

LoweringOptions::Input parse_input(std::string_view text) try {
  const size_t equals = text.find('=');
  const bool is_named = equals != std::string_view::npos;
  LoweringOptions::Input input{is_named ? trimmed(text.substr(0, equals)) : ""};
  Scanner in(is_named ? text.substr(equals + 1) : text);
  input.type.dtype = parse_dtype(in);
  in.list("[", "]", [&] { input.type.shape.push_back(parse_input_size(in)); });
  in.expect_end();
  return input;
} catch (Error& error) {
  throw UsageError(error.note("in `--input '{}'`", text)
                       .help("each input has an option of its own, as `--input 'x=float32[batch,3,224,224]'`"));
}

// Each of the lists has commas between its names.
std::vector<std::string> parse_names(const std::vector<std::string>& lists, std::string_view option) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const std::string& list : lists) {
    std::istringstream in(trimmed(list));
    for (std::string name; std::getline(in, name, ',');) {
      names.push_back(trimmed(name));
      if (names.back().empty()) throw UsageError(Error("`{} {}` has an empty name", option, list));
      if (!seen.insert(names.back()).second) throw UsageError(Error("`{}` has `{}` twice", option, names.back()));
    }
  }
  return names;
}

}  // namespace

std::string trimmed(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kSpace), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(kSpace) + 1));
}

std::string keyword(std::string_view text) {
  std::string word = trimmed(text);
  std::ranges::transform(word, word.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return word;
}

std::pair<std::string, std::string> parse_assignment(std::string_view text, std::string_view example) {
  const size_t equals = text.find('=');
  const std::string name = trimmed(text.substr(0, equals));
  if (equals == std::string_view::npos || name.empty())
    throw UsageError(Error("`{}` is not a name, `=` and a value", text).help("write it as in `{}`", example));
  return {name, trimmed(text.substr(equals + 1))};
}

LoweringOptions lowering_options(const ConvertOptions& options) {
  LoweringOptions parsed{.method = trimmed(options.method),
                         .output_names = parse_names(options.output_names, "--output-names"),
                         .also_outputs = parse_names(options.also_outputs, "--also-output"),
                         .kept_operators = parse_names(options.kept_operators, "--keep-op"),
                         .define_operators = options.define_operators};
  for (const std::string& input : options.inputs) parsed.inputs.push_back(parse_input(input));
  for (const std::string& setting : options.settings)
    parsed.fixed.push_back(parse_assignment(setting, "--set sr=16000"));
  return parsed;
}

}  // namespace torchport
