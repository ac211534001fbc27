// The functions with which PyTorch rebuilds its tensors.
#include <array>

#include "graph/derived_tensors.h"
#include "readers/checkpoint/legacy.h"
#include "readers/pickle/constructors.h"
#include "readers/pickle/sparse.h"

namespace torchport {
namespace {

using std::string_view;

// A chain of recipes could be long enough to overflow the stack, so none is made from another.
const TensorData& stored(const PickledCall& call, const Datum& value) {
  const TensorData& tensor = *value.as<const TensorData*>("a pickled tensor or storage");
  require(!call.context.recipes.contains(tensor.storage.get()),
          "the pickle is corrupted: a tensor is used as a storage");
  return tensor;
}

Datum recipe(const PickledCall& call, TensorData tensor) {
  call.context.recipes.insert(tensor.storage.get());
  return call.heap().make(std::move(tensor));
}

// Of a call whose first argument is the storage.
Datum view_or_recipe(const PickledCall& call, TensorData tensor) {
  return tensor.storage == stored(call, call[0]).storage ? call.heap().make(std::move(tensor)) : recipe(call, tensor);
}

Datum make_device(const PickledCall& call) {
  if (call.arguments.size() < 2) return call[0];
  const auto type = call[0].as<string_view>("a device");
  return call.heap().text(fmt::format("{}:{}", type, call[1].as<int64_t>("a device's index")));
}

// Every tensor's arguments start with its storage, offset, sizes and strides.
TensorData view_in(const PickledCall& call, const TensorData& storage) {
  return view_of(storage, call[2].integers("a tensor's sizes"), call[3].integers("a tensor's strides"),
                 call[1].as<int64_t>("a tensor's offset"));
}

// PyTorch conjugates and negates lazily, and saves a note of it.
Datum with_pending_signs(const PickledCall& call, TensorData view, size_t notes_index) {
  if (const auto* notes = notes_index < call.arguments.size() ? call[notes_index].get_if<Mapping*>() : nullptr) {
    if ((*notes)->find("conj") != nullptr) view = conjugated(view);
    if ((*notes)->find("neg") != nullptr) view = negated(view);
  }
  return view_or_recipe(call, std::move(view));
}

Datum rebuild_tensor(const PickledCall& call) {
  return with_pending_signs(call, view_in(call, stored(call, call[0])), 6);
}

// Before 0.4 there were no scalars: a tensor without axes was empty.
Datum rebuild_early_tensor(const PickledCall& call) {
  if (!call[2].items("a tensor's sizes").empty()) return rebuild_tensor(call);
  return call.heap().make(storage_tensor(call[0].is_none() ? kFloat32 : stored(call, call[0]).dtype, storage_of({})));
}

Datum rebuild_untyped_tensor(const PickledCall& call) {
  if (const auto* unknown = call[6].get_if<Instance*>()) refuse("dtype `{}` is not supported", (*unknown)->class_name);
  const DType dtype = dtype_from_code(call[6].as<int64_t>("a tensor's dtype"));
  TensorData storage = stored(call, call[0]);
  if (call.context.is_big_endian && storage.dtype == kUInt8) storage.storage = byte_swapped(storage.storage, dtype);
  storage.dtype = dtype;
  return with_pending_signs(call, view_in(call, storage), 7);
}

// A tensor, a number, or the list that early releases saved.
TensorData quantizer_values(const Datum& value, DType dtype) {
  if (const auto* tensor = value.get_if<const TensorData*>()) return **tensor;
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
  TensorData storage = stored(call, call[0]);
  if (storage.dtype == kQUInt4x2) storage = {.dtype = kQUInt8, .storage = unpacked_nibbles(storage.storage)};
  return view_or_recipe(call, quantized(view_in(call, storage), std::move(quantization)));
}

// A subclass of Tensor: how to rebuild the plain tensor, the class, the arguments for the first, and the attributes.
Datum rebuild_subclass(const PickledCall& call) {
  const KnownGlobal* known = find_known(call.class_name(0));
  if (known != nullptr && known->name.starts_with("torch._utils."))
    return known->construct({known->name, call[2].items("a tensor's arguments"), call.context});
  return call.heap().make(
      Instance{.class_name = call.class_name(1), .state = call[3]});  // It only wraps other tensors.
}

Datum rebuild_sparse_tensor(const PickledCall& call) {
  const auto layout = call[0].as<string_view>("a sparse layout");
  const std::vector<Datum>& parts = call[1].items("a sparse tensor", layout == "torch.sparse_coo" ? 3 : 4);
  if (layout == "torch.sparse_coo")
    return recipe(call,
                  dense_from_coordinates(stored(call, parts[0]), stored(call, parts[1]), parts[2].integers("a shape")));
  // The others are CSR, CSC, BSR and BSC.
  const CompressedLayout compressed{.by_column = layout.ends_with('c'),
                                    .has_blocks = layout.starts_with("torch.sparse_b")};
  return recipe(call, dense_from_compressed(compressed, stored(call, parts[0]), stored(call, parts[1]),
                                            stored(call, parts[2]), parts[3].integers("a shape")));
}

// A device without storages, such as a TPU, saves a copy of the values and then their dtype.
Datum rebuild_from_copy(const PickledCall& call) {
  const DType dtype = dtype_from_code(call[1].as<int64_t>("a tensor's dtype"));
  const TensorData& copy = stored(call, call[0]);
  return view_or_recipe(call, dtype == kBFloat16 && is_floating(copy.dtype) ? copy.cast(dtype) : copy);
}

// Before 0.4 it is made empty, and its state starts with the tensor.
Datum make_variable(const PickledCall& call) {
  return call.arguments.empty() ? call.heap().make(Instance{call.name}) : call[0];
}

Datum load_from_bytes(const PickledCall& call) {
  require(!call.context.is_embedded, "the pickle is corrupted: a storage holds another");
  return embedded_storage(call.buffer(0), call.context.model);
}

constexpr auto kTorchGlobals = std::to_array<KnownGlobal>({
    {"torch._utils._rebuild_tensor_v2", rebuild_tensor},
    {"torch._utils._rebuild_tensor", rebuild_early_tensor},
    {"torch._utils._rebuild_tensor_v3", rebuild_untyped_tensor},
    {"torch._utils._rebuild_qtensor", rebuild_quantized_tensor},
    {"torch._utils._rebuild_sparse_tensor", rebuild_sparse_tensor},
    {"torch._utils._rebuild_sparse_csr_tensor", rebuild_sparse_tensor},
    {"torch._utils._rebuild_device_tensor_from_numpy", rebuild_from_copy},
    {"torch._utils._rebuild_device_tensor_from_cpu_tensor", rebuild_from_copy},
    {"torch._utils._rebuild_xla_tensor", rebuild_from_copy},
    {"torch._utils._rebuild_parameter", first_argument},
    {"torch._utils._rebuild_parameter_with_state", first_argument},
    {"torch._tensor._rebuild_from_type", rebuild_subclass},
    {"torch._tensor._rebuild_from_type_v2", rebuild_subclass},
    {"torch.nn.parameter.Parameter", make_variable, first_argument},
    {"torch.autograd.variable.Variable", make_variable, first_argument},
    {"torch.storage._load_from_bytes", load_from_bytes},
    {"torch.serialization._get_layout", first_argument},
    {"torch.jit._pickle.build_intlist", first_argument},
    {"torch.jit._pickle.build_doublelist", first_argument},
    {"torch.jit._pickle.build_boollist", first_argument},
    {"torch.jit._pickle.build_tensorlist", first_argument},
    {"torch.jit._pickle.build_tensor_from_id"},
    {"torch.jit._pickle.restore_type_tag", first_argument},
    {"torch.Size", first_argument},
    {"torch.device", make_device},
    {"torch.Tensor"},
    {"torch.per_tensor_affine"},
    {"torch.per_channel_affine"},
    {"torch.per_channel_affine_float_qparams"},
});

}  // namespace

std::span<const KnownGlobal> torch_globals() { return kTorchGlobals; }

TensorData view_of(const TensorData& storage, Ints shape, Ints strides, int64_t offset) {
  TensorData view = TensorData::strided(storage.dtype, std::move(shape), std::move(strides),
                                        (Size(storage.offset) + offset).constant(), storage.storage);
  return is_quantized(view.dtype) ? quantized(std::move(view), 1, 0) : view;  // Until its own scale is known.
}

TensorData storage_tensor(DType dtype, std::shared_ptr<const Storage> storage) {
  const auto count = static_cast<int64_t>(storage->size()) / element_size(dtype);
  return view_of({.dtype = dtype, .storage = std::move(storage)}, {count}, {1}, 0);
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

DType dtype_of_storage(const Datum& storage_class) {
  const string_view name = storage_class.as<Instance*>("a storage's class")->class_name;
  const std::optional<DType> dtype = dtype_of_class(name);
  require(dtype.has_value(), "storages of class `{}` are not supported", name);
  return *dtype;
}

}  // namespace torchport
