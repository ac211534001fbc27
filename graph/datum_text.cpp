#include "graph/datum_text.h"

#include <algorithm>

#include "graph/derived_tensors.h"
#include "graph/error.h"
#include "graph/size_text.h"

namespace torchport {
namespace {

constexpr int64_t kMostElementsShown = 16;
constexpr size_t kMostCharacters = 16 << 20;
constexpr int kDeepestShown = 64;
constexpr size_t kLongestLine = 100;

std::string elements_text(const TensorData& tensor) {
  if (tensor.numel() > kMostElementsShown) return "...";
  const TensorData parts = tensor.components();
  if (parts.dtype == kBool)
    return join(parts.integers(), ", ", [](int64_t bit) { return bit != 0 ? "True" : "False"; });
  if (is_integer(parts.dtype)) return join(parts.integers(), ", ");
  if (parts.dtype == kFloat64) return join(parts.floats(), ", ", float_text);
  // As a double, the float 0.1 would take 17 digits.
  return join(parts.floats(), ", ",
              [](double value) { return float_text(std::stod(fmt::format("{}", static_cast<float>(value)))); });
}

class DatumPrinter {
 public:
  std::string print(const Datum& datum) {
    if (depth_ == kDeepestShown || characters_ > kMostCharacters) return "...";
    ++depth_;
    std::string text = std::visit([&](const auto& value) { return spell(value); }, datum);
    --depth_;
    characters_ += text.size();
    return text;
  }

 private:
  static std::string spell(None /*unused*/) { return "None"; }
  static std::string spell(bool value) { return value ? "True" : "False"; }
  static std::string spell(int64_t value) { return std::to_string(value); }
  static std::string spell(double value) { return float_text(value); }
  static std::string spell(Complex value) {
    return fmt::format("complex({}, {})", spell(value.real), spell(value.imag));
  }
  static std::string spell(std::string_view text) { return quote(text); }
  static std::string spell(Bytes bytes) { return "b" + quote(as_text(bytes)); }

  static std::string spell(const TensorData* tensor) {
    std::string text = fmt::format("{}{{{}}}", tensor->type(), elements_text(*tensor));
    if (const Quantization* how = tensor->quantization.get())
      text += fmt::format(" quantized({}, {}, {})", spell(&how->scales), spell(&how->zero_points),
                          how->axis ? spell(*how->axis) : "None");
    return text;
  }

  std::string spell(const Sequence* sequence) {
    if (!sequence->is_tuple) return "[" + print_all(sequence->items) + "]";
    return "(" + print_all(sequence->items) + (sequence->items.size() == 1 ? ",)" : ")");
  }

  std::string spell(const Mapping* mapping) {
    std::vector<std::string> items;
    for (const auto& [key, value] : mapping->items)
      if (characters_ <= kMostCharacters) items.push_back(print(key) + ": " + print(value));
    if (const std::string line = join(items, ", "); line.size() <= kLongestLine) return "{" + line + "}";
    const std::string new_line = "\n" + std::string(depth_, ' ');
    return "{" + new_line + join(items, "," + new_line) + "}";
  }

  std::string spell(const Instance* object) {
    const std::string call = name_text(object->class_name) + "(" + print_all(object->arguments) + ")";
    return object->state ? call + " with " + print(*object->state) : call;
  }

  std::string print_all(const std::vector<Datum>& items) {
    return join(items, ", ", [&](const Datum& item) { return print(item); });
  }

  int depth_ = 0;
  size_t characters_ = 0;
};

std::vector<Datum> parse_items(Scanner& in, Heap& heap, std::string_view open, std::string_view close) {
  std::vector<Datum> items;
  in.list(open, close, [&] { items.push_back(parse_datum(in, heap)); });
  return items;
}

double real_number(const Datum& number) {
  if (const auto* bit = number.get_if<bool>()) return *bit ? 1 : 0;
  return number.get_if<int64_t>() ? static_cast<double>(*number.get_if<int64_t>()) : number.as<double>("a number");
}

std::shared_ptr<const Storage> parse_elements(Scanner& in, Heap& heap, const TensorType& type) {
  const int64_t bytes = (product(type.shape) * element_size(type.dtype)).constant();
  if (in.take("{...}"))
    return computed_storage(bytes, [type](const Sink&) { refuse("the text leaves out the values of a {}", type); });
  const std::vector<Datum> items = parse_items(in, heap, "{", "}");
  const DType part = component_of(type.dtype);
  require(type.dtype != kString && std::ssize(items) * element_size(part) == bytes, "a {} cannot have {} values", type,
          items.size());
  Ints integers;
  std::vector<double> floats;
  for (const Datum& item : items) {
    if (is_integer(part)) integers.push_back(item.as<int64_t>("an element"));
    else floats.push_back(real_number(item));
  }
  const Ints shape{std::ssize(items)};
  return (is_integer(part) ? TensorData::of(part, shape, integers) : TensorData::of(part, shape, floats)).storage;
}

TensorData parse_tensor(Scanner& in, Heap& heap) {
  const TensorType type = parse_tensor_type(in);
  TensorData tensor = TensorData::contiguous(type.dtype, constants(type.shape), parse_elements(in, heap, type));
  if (!is_quantized(type.dtype)) return tensor;
  in.expect("quantized");
  const std::vector<Datum> how = parse_items(in, heap, "(", ")");
  require(how.size() == 3, "`quantized` takes scales, zero points and an axis");
  return quantized(tensor,
                   {*how[0].as<const TensorData*>("the scales"), *how[1].as<const TensorData*>("the zero points"),
                    how[2].is_none() ? std::nullopt : std::optional(how[2].as<int64_t>("the axis"))});
}

Datum parse_call(Scanner& in, Heap& heap) {
  Instance object{heap.text(parse_name(in, "a value"))};
  if (const auto bytes = object.class_name == "b" ? in.take_string() : std::nullopt) return as_bytes(heap.text(*bytes));
  object.arguments = parse_items(in, heap, "(", ")");
  if (object.class_name == "complex" && object.arguments.size() == 2)
    return Complex{real_number(object.arguments[0]), real_number(object.arguments[1])};
  if (in.take("with")) object.state = parse_datum(in, heap);
  return heap.make(std::move(object));
}

}  // namespace

std::string to_text(const Datum& datum) { return DatumPrinter().print(datum); }

Datum parse_datum(Scanner& in, Heap& heap) {
  const Scanner::Nested nested(in);
  if (in.take("None")) return None();
  if (in.take("True")) return true;
  if (in.take("False")) return false;
  if (const std::optional<int64_t> integer = in.take_integer()) return *integer;
  if (const std::optional<double> real = in.take_float()) return *real;
  if (const std::optional<std::string> text = in.take_string()) return heap.text(*text);
  if (in.peek("[")) return heap.make(Sequence{parse_items(in, heap, "[", "]")});
  if (in.peek("(")) return heap.make(Sequence{parse_items(in, heap, "(", ")"), true});
  if (at_tensor_type(in)) return heap.make(parse_tensor(in, heap));
  if (!in.peek("{")) return parse_call(in, heap);
  Mapping* mapping = heap.make(Mapping());
  in.list("{", "}", [&] {
    const Datum key = parse_datum(in, heap);
    in.expect(":");
    mapping->items.emplace_back(key, parse_datum(in, heap));
  });
  return mapping;
}

std::string name_text(std::string_view name) {
  const bool is_plain = Scanner(name).take_name(".") == name && printable(name) == name;
  return is_plain ? std::string(name) : quote(name);
}

std::string parse_name(Scanner& in, std::string_view what) {
  std::optional<std::string> quoted = in.take_string();
  return quoted ? std::move(*quoted) : std::string(in.name(what, "."));
}

bool at_tensor_type(Scanner in) { return dtype_named(in.take_name().value_or("")) && in.peek("["); }

}  // namespace torchport
