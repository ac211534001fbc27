#include "readers/pickle/constructors.h"

#include <algorithm>
#include <array>

#include "graph/derived_tensors.h"
#include "readers/pickle/literals.h"

namespace torchport {
namespace {

using std::string_view;

const TensorData& tensor(const Datum& value) { return *value.as<const TensorData*>("a pickled tensor or storage"); }
string_view class_name(const Datum& value) { return value.as<Instance*>("a pickled class")->class_name; }

// Python's own.

Datum first_argument(const PickledCall& call) { return call[0]; }

Datum make_dict(const PickledCall& call) {
  Mapping* dict = call.heap().make(Mapping());
  if (call.arguments.empty()) return dict;
  if (call[0].get_if<Mapping*>()) return call[0];
  for (const Datum& item : call[0].items("a dict's items")) {
    const std::vector<Datum>& pair = item.items("a dict's item", 2);
    dict->items.emplace_back(pair[0], pair[1]);
  }
  return dict;
}

Datum make_bytes(const PickledCall& call) {
  if (call.arguments.empty()) return Bytes();
  if (call[0].get_if<Bytes>()) return call[0];
  return as_bytes(call.heap().text(latin1_bytes(call[0].as<string_view>("pickled bytes"))));
}

Datum make_complex(const PickledCall& call) {
  return Complex{call[0].as<double>("a real part"), call[1].as<double>("an imaginary part")};
}

// How protocols before 2 make an object: from its class, its built-in base and that base's value.
Datum make_object(const PickledCall& call) {
  Instance* object = call.heap().make(Instance{class_name(call[0])});
  if (!call[2].is_none()) object->arguments = {call[2]};
  return object;
}

// PyTorch's.

Datum make_device(const PickledCall& call) {
  if (call.arguments.size() < 2) return call[0];
  const auto type = call[0].as<string_view>("a device");
  return call.heap().text(fmt::format("{}:{}", type, call[1].as<int64_t>("a device's index")));
}

// Every tensor's arguments start with its storage, offset, sizes and strides.
TensorData view_of(const PickledCall& call, DType dtype, std::shared_ptr<const Storage> storage) {
  return TensorData::strided(dtype, call[2].integers("a tensor's sizes"), call[3].integers("a tensor's strides"),
                             call[1].as<int64_t>("a tensor's offset"), std::move(storage));
}
TensorData view_of(const PickledCall& call) { return view_of(call, tensor(call[0]).dtype, tensor(call[0]).storage); }

// PyTorch conjugates and negates lazily, and saves a note of it.
Datum with_pending_signs(const PickledCall& call, TensorData view, size_t notes_index) {
  if (const auto* notes = notes_index < call.arguments.size() ? call[notes_index].get_if<Mapping*>() : nullptr) {
    if ((*notes)->find("conj") != nullptr) view = conjugated(view);
    if ((*notes)->find("neg") != nullptr) view = negated(view);
  }
  return call.heap().make(std::move(view));
}

Datum rebuild_tensor(const PickledCall& call) { return with_pending_signs(call, view_of(call), 6); }

Datum rebuild_untyped_tensor(const PickledCall& call) {
  if (const auto* unknown = call[6].get_if<Instance*>()) refuse("dtype `{}` is not supported", (*unknown)->class_name);
  const DType dtype = dtype_from_code(call[6].as<int64_t>("a tensor's dtype"));
  const TensorData& bytes = tensor(call[0]);
  const bool needs_swap = call.context.is_big_endian && bytes.dtype == kUInt8;
  return with_pending_signs(call, view_of(call, dtype, needs_swap ? byte_swapped(bytes.storage, dtype) : bytes.storage),
                            7);
}

// A tensor, a number, or the list that early releases saved.
TensorData quantizer_values(const Datum& value, DType dtype) {
  if (value.get_if<const TensorData*>()) return tensor(value);
  const auto* list = value.get_if<Sequence*>();
  std::vector<double> numbers;
  for (const Datum& item : list != nullptr ? (*list)->items : std::vector{value})
    numbers.push_back(item.get_if<double>() ? *item.get_if<double>() : double(item.as<int64_t>("a zero point")));
  return TensorData::of(dtype, list != nullptr ? Ints{std::ssize(numbers)} : Ints(), numbers);
}

Datum rebuild_quantized_tensor(const PickledCall& call) {
  const std::vector<Datum>& quantizer = call[4].items("a tensor's quantizer", 3);
  Quantization quantization{quantizer_values(quantizer[1], kFloat64), quantizer_values(quantizer[2], kInt64)};
  if (quantizer.size() > 3) quantization.axis = quantizer[3].as<int64_t>("a quantized axis");
  return call.heap().make(quantized(view_of(call), std::move(quantization)));
}

// A subclass of Tensor: how to rebuild the plain tensor, the class, and the arguments for the first.
Datum rebuild_subclass(const PickledCall& call) {
  const string_view name = class_name(call[0]);
  const Imitation rebuild = find_constructor(name);
  require(rebuild != nullptr && rebuild != rebuild_subclass, "tensors of class `{}` are not supported",
          class_name(call[1]));
  return rebuild({name, call[2].items("a tensor's arguments"), call.context});
}

struct Row {
  string_view name;
  Imitation imitate;
};

constexpr auto kConstructors = std::to_array<Row>({
    {"torch._utils._rebuild_tensor_v2", rebuild_tensor},
    {"collections.OrderedDict", make_dict},
    {"torch._utils._rebuild_tensor", rebuild_tensor},
    {"torch._utils._rebuild_tensor_v3", rebuild_untyped_tensor},
    {"torch._utils._rebuild_qtensor", rebuild_quantized_tensor},
    {"torch._utils._rebuild_parameter", first_argument},
    {"torch._utils._rebuild_parameter_with_state", first_argument},
    {"torch._tensor._rebuild_from_type", rebuild_subclass},
    {"torch._tensor._rebuild_from_type_v2", rebuild_subclass},
    {"torch.jit._pickle.build_intlist", first_argument},
    {"torch.jit._pickle.build_doublelist", first_argument},
    {"torch.jit._pickle.build_boollist", first_argument},
    {"torch.jit._pickle.build_tensorlist", first_argument},
    {"torch.jit._pickle.restore_type_tag", first_argument},
    {"torch.Size", first_argument},
    {"torch.device", make_device},
    {"builtins.set", first_argument},
    {"builtins.frozenset", first_argument},
    {"builtins.complex", make_complex},
    {"builtins.bytes", make_bytes},
    {"builtins.bytearray", make_bytes},
    {"_codecs.encode", make_bytes},
    {"copyreg._reconstructor", make_object},
});

constexpr auto kStateSetters = std::to_array<Row>({
    {"torch.autograd.variable.Variable", first_argument},
});

// Harmless names that are only ever arguments.
constexpr auto kMarkers = std::to_array<string_view>({
    "builtins.object",
    "torch.per_tensor_affine",
    "torch.per_channel_affine",
    "torch.per_channel_affine_float_qparams",
    "torch.Tensor",
});

// Modules that have had another name.
constexpr auto kRenamedModules = std::to_array<std::pair<string_view, string_view>>({
    {"__builtin__", "builtins"},
    {"copy_reg", "copyreg"},
});

Imitation find_in(std::span<const Row> rows, string_view name) {
  const auto found = std::ranges::find(rows, name, &Row::name);
  return found == rows.end() ? nullptr : found->imitate;
}

}  // namespace

Imitation find_constructor(string_view name) { return find_in(kConstructors, name); }
Imitation find_state_setter(string_view name) { return find_in(kStateSetters, name); }

Datum find_global(string_view module, string_view name, Model& model) {
  for (const auto& [other, usual] : kRenamedModules)
    if (module == other) module = usual;
  const string_view full = model.heap.text(fmt::format("{}.{}", module, name));
  const std::optional<DType> dtype = module == "torch" && name != "string" ? dtype_named(name) : std::nullopt;
  if (!full.starts_with("__torch__."))  // Those are TorchScript's classes, which Python never imports.
    model.pickled_globals[std::string(full)] = dtype || dtype_of_class(full) || find_constructor(full) != nullptr ||
                                               find_state_setter(full) != nullptr ||
                                               std::ranges::count(kMarkers, full) > 0;
  if (dtype) return static_cast<int64_t>(*dtype);
  return model.heap.make(Instance{full});
}

std::optional<DType> dtype_of_class(string_view name) {
  static constexpr auto kStems = std::to_array<std::pair<string_view, DType>>({
      {"Float", kFloat32},
      {"Double", kFloat64},
      {"Half", kFloat16},
      {"BFloat16", kBFloat16},
      {"Long", kInt64},
      {"Int", kInt32},
      {"Short", kInt16},
      {"Char", kInt8},
      {"Byte", kUInt8},
      {"Bool", kBool},
      {"ComplexFloat", kComplex64},
      {"ComplexDouble", kComplex128},
      {"QInt8", kQInt8},
      {"QUInt8", kQUInt8},
      {"QInt32", kQInt32},
      {"QUInt4x2", kQUInt4x2},
      {"Untyped", kUInt8},
  });
  const string_view module = name.substr(0, name.rfind('.') + 1);
  if (module != "torch." && module != "torch.cuda." && module != "torch.storage.") return std::nullopt;
  name.remove_prefix(module.size());
  for (const auto& [stem, dtype] : kStems)
    if (name.starts_with(stem) && (name.substr(stem.size()) == "Storage" || name.substr(stem.size()) == "Tensor"))
      return dtype;
  return std::nullopt;
}

}  // namespace torchport
