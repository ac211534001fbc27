// Python's strings, which exist only while converting. As in TorchScript they are bytes, and only ASCII has letters.
//
// Most text feeds an exception or a warning, so making it never refuses. Text made from a value that is known only at
// run time is lost instead, which matters only if something comes to depend on it.
#include <algorithm>
#include <cctype>
#include <cmath>

#include "graph/scanner.h"
#include "lowering/aten/prelude.h"
#include "lowering/aten/python/sequences.h"
#include "lowering/evaluator/memory.h"

namespace torchport {
namespace {

using std::string;
using Text = std::string_view;

constexpr size_t kNowhere = Text::npos;
constexpr Text kSpace = " \n\t\f\v\r";
constexpr int kDeepestShown = 8;
constexpr size_t kLongestShown = 1 << 16;

// What TorchScript's `str` gives, if that is known now.
optional<string> shown(const Value& value, int depth = 0) {
  if (value.is<None>()) return "None";
  if (const auto* text = value.get_if<Text>()) return string(*text);
  if (const auto* size = value.get_if<Size>(); size != nullptr && size->is_constant()) return to_string(*size);
  if (const auto* truth = value.get_if<Condition>(); truth != nullptr && truth->bit().is_constant())
    return certainly(*truth) ? "True" : "False";
  if (const auto* number = value.get_if<double>())
    return fmt::format("{:.17g}{}", *number, *number == std::trunc(*number) && std::abs(*number) < 1e10 ? "." : "");
  const Cell* list = cell_of(value, Cell::Kind::kList);
  if (list == nullptr || !list->contents.whole.is<None>() || depth == kDeepestShown) return std::nullopt;
  string items;
  for (const Value& item : list->items()) {
    const optional<string> text = shown(item, depth + 1);
    if (!text || items.size() > kLongestShown) return std::nullopt;
    items.append(&item == list->items().data() ? "" : ", ").append(*text);
  }
  return fmt::format("[{}]", items);
}

Value unknown_text() { return make_lost({Diagnostic{"this text is known only at run time"}}); }

Value format(Text pattern, const std::vector<Value>& arguments) {
  string result;
  for (const Value& argument : arguments) {
    const size_t hole = pattern.find("{}");
    if (hole == kNowhere) break;
    const optional<string> text = shown(argument);
    if (!text) return unknown_text();
    checked_length(result.append(pattern.substr(0, hole)).append(*text).size());
    pattern.remove_prefix(hole + 2);
  }
  return make_text(result.append(pattern));
}

// Python's `pattern % arguments`.
Value percent_format(Text pattern, const std::vector<Value>& arguments) {
  string result;
  auto next = arguments.begin();
  for (size_t at = pattern.find('%'); at != kNowhere; at = pattern.find('%')) {
    const Text hole = pattern.substr(at, 2);
    optional<string> text;
    if (hole == "%%") text = "%";
    else if (next != arguments.end() && (hole == "%s" || (hole == "%d" && next->is<Size>()))) text = shown(*next++);
    if (!text) return unknown_text();
    checked_length(result.append(pattern.substr(0, at)).append(*text).size());
    pattern.remove_prefix(at + 2);
  }
  return make_text(result.append(pattern));
}

string sliced(Text text, optional<int64_t> start, optional<int64_t> end, int64_t step) {
  string result;
  for (const int64_t place : sliced_places(text.size(), start, end, step)) result += text[place];
  return result;
}

Text strip_left(Text text, Text unwanted) {
  return text.substr(std::min(text.find_first_not_of(unwanted), text.size()));
}
Text strip_right(Text text, Text unwanted) { return text.substr(0, text.find_last_not_of(unwanted) + 1); }
Text strip(Text text, Text unwanted) { return strip_left(strip_right(text, unwanted), unwanted); }

std::vector<Text> split(Text text, optional<Text> separator, int64_t most) {
  require(separator != "", "the separator is empty");
  std::vector<Text> parts;
  while (true) {
    if (!separator) text = strip_left(text, kSpace);
    const size_t end = separator ? text.find(*separator) : text.find_first_of(kSpace);
    if (end == kNowhere || (separator && std::ssize(parts) == most)) break;
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + separator.value_or("").size());
  }
  if (separator || !text.empty()) parts.push_back(text);
  return parts;
}

string joined_by(Text separator, const std::vector<Text>& parts) {
  size_t length = 0;
  for (const Text part : parts) length += part.size() + separator.size();
  checked_length(length);
  return join(parts, separator);
}

void lower_making_text(Registry& lower) {
  lower("aten::format(str self, ...) -> str", format);
  lower("aten::percentFormat(str self, ...) -> str", percent_format);
  lower("aten::str(t elem) -> str", [](const Value& value) { return format("{}", {value}); });
  lower("aten::add.str(str a, str b) -> str", [](Text a, Text b) { return joined_by("", {a, b}); });
  lower("aten::join(str self, str[] values) -> str", joined_by);
  lower("aten::replace(str self, str old, str new, int max=-1) -> str",
        [](Text self, Text old, Text now, int64_t most) { return joined_by(now, split(self, old, most)); });
  for (const auto& [name, change] : {std::pair{"lower", &::tolower}, {"upper", ::toupper}}) {
    lower(fmt::format("aten::{}(str self) -> str", name), [change](string self) {
      for (char& letter : self) letter = static_cast<char>(change(static_cast<uint8_t>(letter)));
      return self;
    });
  }
  lower("aten::chr(int i) -> str", [](int64_t code) {
    require(0 <= code && code < 128, "{} is not an ASCII character", code);
    return string(1, static_cast<char>(code));
  });
}

void lower_parts(Registry& lower) {
  lower("aten::__getitem__|prim::StringIndex(str s, int index) -> str",
        [](Text text, int64_t index) { return text.substr(checked_index(index, text.size()), 1); });
  lower("aten::slice.str(str string, int? start=None, int? end=None, int step=1) -> str", sliced);
  lower("aten::split.str(str self, str? separator=None, int max=-1) -> str[]", split);
  lower("aten::list(str t) -> str[]", [](Text text) {
    std::vector<Text> letters;
    for (size_t i = 0; i < text.size(); ++i) letters.push_back(text.substr(i, 1));
    return letters;
  });
  for (const auto& [name, cut] : {std::pair{"strip", &strip}, {"lstrip", strip_left}, {"rstrip", strip_right}})
    lower(fmt::format("aten::{}(str self, str chars=' \n\t\f\v') -> str", name), cut);
}

// `search` looks only from `start` to `end`, where -1 is the very end. A place that it finds is relative to `start`.
void lower_search(Registry& lower, const char* name, Value (*search)(Text range, Text part, int64_t start)) {
  lower(fmt::format("aten::{}(str self, str substr, int start=0, int end=-1) -> t", name),
        [search](Text self, Text part, int64_t start, int64_t end) {
          const SliceBounds bounds(self.size(), start, end < 0 ? max(Size(self.size()) + end + 1, 0) : end);
          return search(self.substr(bounds.start.constant(), bounds.length.constant()), part, bounds.start.constant());
        });
}

Value found_at(size_t place, int64_t start) { return place == kNowhere ? -1 : start + static_cast<int64_t>(place); }

void lower_searches(Registry& lower) {
  lower_search(lower, "startswith", [](Text range, Text part, int64_t) { return Value(range.starts_with(part)); });
  lower_search(lower, "endswith", [](Text range, Text part, int64_t) { return Value(range.ends_with(part)); });
  lower_search(lower, "find", [](Text range, Text part, int64_t start) { return found_at(range.find(part), start); });
  lower_search(lower, "rfind", [](Text range, Text part, int64_t start) { return found_at(range.rfind(part), start); });
  lower_search(lower, "count",
               [](Text range, Text part, int64_t) { return Value(std::ssize(split(range, part, -1)) - 1); });
}

void lower_questions(Registry& lower) {
  lower("aten::len.str(str s) -> int", [](Text text) { return Size(text.size()); });
  lower("aten::lt.str(str a, str b) -> bool", [](Text a, Text b) { return a < b; });
  lower("aten::le.str(str a, str b) -> bool", [](Text a, Text b) { return a <= b; });
  lower("aten::gt.str(str a, str b) -> bool", [](Text a, Text b) { return a > b; });
  lower("aten::ge.str(str a, str b) -> bool", [](Text a, Text b) { return a >= b; });
  for (const auto& [name, holds] : {std::pair{"isdigit|isdecimal|isnumeric", &::isdigit},
                                    {"isalpha", ::isalpha},
                                    {"isalnum", ::isalnum},
                                    {"isspace", ::isspace}}) {
    lower(fmt::format("aten::{}(str self) -> bool", name), [holds](Text self) {
      return !self.empty() && std::ranges::all_of(self, [&](uint8_t c) { return holds(c) != 0; });
    });
  }

  lower("aten::ord(str string) -> int", [](Text text) {
    require(text.size() == 1, "`{}` is not one character", printable(text));
    return int64_t{static_cast<uint8_t>(text[0])};
  });
  lower("aten::Int.str(str a) -> int", [](Text text) {
    Scanner in(text);
    const optional<int64_t> number = in.take_integer();
    require(number && in.at_end(), "`{}` is not an int", printable(text));
    return *number;
  });
  lower("aten::Float.str(str a) -> float", [](const string& text) {
    char* end = nullptr;
    const double number = std::strtod(text.c_str(), &end);
    require(!text.empty() && *end == '\0', "`{}` is not a float", printable(text));
    return number;
  });
}

}  // namespace

void lower_strings(Registry& lower) {
  lower_making_text(lower);
  lower_parts(lower);
  lower_searches(lower);
  lower_questions(lower);
}

}  // namespace torchport
