#include "lowering/entry/fixed_arguments.h"

#include <algorithm>
#include <cctype>

#include "graph/aten_text.h"
#include "graph/scanner.h"

namespace torchport {
namespace {

std::string in_lower_case(std::string_view text) {
  std::string lower(text);
  std::ranges::transform(lower, lower.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return lower;
}

Datum parse_value(Scanner& in, const aten::Type& type, Heap& heap) {
  const std::string& name = type.name;
  const bool is_any = name == "Any" || name == "Union" || name.empty();
  if ((name == "Optional" || name == "NoneType" || is_any) && in.take("none")) return None();
  if (name == "Optional" && type.arguments.size() == 1) return parse_value(in, type.arguments[0], heap);
  if (name == "bool" || is_any) {
    if (in.take("true") || (!is_any && in.take("1"))) return true;
    if (in.take("false") || (!is_any && in.take("0"))) return false;
  }
  if (name == "int" || name == "number" || is_any)
    if (const std::optional<int64_t> number = in.take_integer()) return *number;
  if (name == "float" || name == "number" || is_any)
    if (const std::optional<double> number = in.take_float()) return *number;
  if ((name != "List" && name != "Tuple") || type.arguments.empty())
    in.fail(fmt::format("a value of type `{}`", to_text(type)));

  Sequence* sequence = heap.make(Sequence{.is_tuple = name == "Tuple"});
  const std::string_view close = in.take("[") ? "]" : in.take("(") ? ")" : "";
  for (bool more = close.empty() || !in.peek(close); more;
       more = in.take(",") && !in.at_end() && (close.empty() || !in.peek(close)))
    sequence->items.push_back(
        parse_value(in, type.arguments[std::min(sequence->items.size(), type.arguments.size() - 1)], heap));
  if (!close.empty()) in.expect(close);
  require(!sequence->is_tuple || sequence->items.size() == type.arguments.size(), "expected {} values",
          type.arguments.size());
  return sequence;
}

}  // namespace

Datum parse_fixed_argument(std::string_view name, const aten::Type& type, std::string_view text, Heap& heap) {
  const std::string lower = in_lower_case(text);
  const aten::Type& present =
      type.name == "Optional" && !type.arguments.empty() && lower != "none" ? type.arguments[0] : type;
  if (present.name == "str" || present.name == "Device") return heap.text(std::string(text));
  try {
    Scanner in(lower);
    const Datum value = parse_value(in, type, heap);
    in.expect_end();
    return value;
  } catch (const Error& error) {
    Error refusal("cannot set `{}` to `{}`: {}", name, text, error.what());
    if (present.name == "Tensor") refusal.help("a tensor is an input: give its type with `--input`");
    throw Error(std::move(refusal));
  }
}

}  // namespace torchport
