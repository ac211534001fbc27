#include "readers/ir_text/types.h"

#include "readers/pickle/constructors.h"

namespace torchport::ir_text {
namespace {

/// `(2, *, strides=[3, 1], device=cpu)`, or in older graphs `(2:3, 3:1)`. Gives nothing if a size is not known.
std::optional<Ints> parse_shape(Scanner& in) {
  constexpr std::string_view kOfSizes = "*:!";
  Ints shape;
  bool is_known = true;
  in.list("(", ")", [&] {
    const std::string_view word = in.name("a size", kOfSizes);
    if (!in.take("=")) {
      const std::optional<int64_t> size = Scanner(word).take_integer();
      is_known = is_known && size.has_value();
      shape.push_back(size.value_or(0));
    } else if (in.peek("[")) {
      in.list("[", "]", [&] { in.name("a stride", kOfSizes); });
    } else {
      in.name("a value", kOfSizes);
    }
  });
  return is_known ? std::optional(shape) : std::nullopt;
}

PrintedType parse_plain_type(Scanner& in) {
  const std::string_view name = in.peek("(") ? "Tuple" : in.name("a type", ".");
  PrintedType printed{.dtype = dtype_of_class(fmt::format("torch.{}Tensor", name))};
  if (printed.dtype || name == "Tensor" || name == "Dynamic") {
    printed.type = {"Tensor"};
    if (in.peek("(")) printed.shape = parse_shape(in);
    return printed;
  }
  printed.type.name = name == "NamedTuple" ? "Tuple" : name == "Scalar" ? "number" : name == "None" ? "NoneType" : name;
  if (!in.peek("(")) return printed;
  in.list("(", ")", [&] {
    aten::Type& argument = printed.type.arguments.emplace_back(parse_type(in).type);
    if (in.take(":")) argument = parse_type(in).type;  // That was the name of a named tuple's field.
  });
  return printed;
}

/// Wraps the type for each `[]` and `?` that follows.
PrintedType with_suffixes(Scanner& in, PrintedType printed) {
  const Scanner::Nested nested(in);
  const bool is_list = in.take("[]");
  if (!is_list && !in.take("?")) return printed;
  return with_suffixes(in, {{is_list ? "List" : "Optional", {std::move(printed.type)}}});
}

}  // namespace

PrintedType parse_type(Scanner& in) { return with_suffixes(in, parse_plain_type(in)); }

}  // namespace torchport::ir_text
