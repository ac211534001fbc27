#include "readers/pickle/constructors.h"

#include <algorithm>
#include <array>

#include "readers/pickle/literals.h"

namespace torchport {
namespace {

using std::string_view;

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

Datum make_set(const PickledCall& call) { return call.arguments.empty() ? call.heap().make(Sequence()) : call[0]; }

Datum make_complex(const PickledCall& call) {
  return Complex{call[0].as<double>("a real part"), call[1].as<double>("an imaginary part")};
}

// How protocols before 2 make an object: from its class, its built-in base and that base's value.
Datum make_object(const PickledCall& call) {
  Instance* object = call.heap().make(Instance{call.class_name(0)});
  if (!call[2].is_none()) object->arguments = {call[2]};
  return object;
}

constexpr auto kPythonGlobals = std::to_array<KnownGlobal>({
    {"collections.OrderedDict", make_dict},
    {"builtins.dict", make_dict},
    {"builtins.set", make_set},
    {"builtins.frozenset", make_set},
    {"builtins.complex", make_complex},
    {"builtins.bytes", make_bytes},
    {"builtins.bytearray", make_bytes},
    {"_codecs.encode", make_bytes},
    {"copyreg._reconstructor", make_object},
    {"builtins.object"},
    {"builtins.list"},
    {"builtins.int"},
    {"builtins.long"},
    {"builtins.float"},
    {"collections.defaultdict"},
    {"collections.Counter"},
    {"argparse.Namespace"},
});

constexpr auto kPackedWeightModules = std::to_array<string_view>({
    "__torch__.torch.classes.quantized",
    "__torch__.torch.classes.rnn",
    "__torch__.torch.classes.xnnpack",
});

// Modules that have had another name.
constexpr auto kRenamedModules = std::to_array<std::pair<string_view, string_view>>({
    {"__builtin__", "builtins"},
    {"copy_reg", "copyreg"},
    {"numpy._core.multiarray", "numpy.core.multiarray"},
    {"numpy._core.numeric", "numpy.core.numeric"},
});

}  // namespace

Datum first_argument(const PickledCall& call) { return call[0]; }

Buffer PickledCall::buffer(size_t index) const {
  const Datum& value = (*this)[index];
  const auto* text = value.get_if<string_view>();  // Python 2 did not tell bytes from text.
  const Bytes bytes = text != nullptr ? as_bytes(*text) : value.as<Bytes>("pickled data");
  const Bytes file = context.file.bytes;
  const bool is_in_file =
      !std::less()(bytes.data(), file.data()) && std::less()(bytes.data(), file.data() + file.size());
  return is_in_file ? Buffer{bytes, context.file.owner} : Buffer::owning({bytes.begin(), bytes.end()});
}

const KnownGlobal* find_known(string_view name) {
  for (const std::span<const KnownGlobal> table : {torch_globals(), {kPythonGlobals}, numpy_globals()})
    for (const KnownGlobal& known : table)
      if (known.name == name) return &known;
  return nullptr;
}

Datum find_global(string_view module, string_view name, Model& model) {
  for (const auto& [other, usual] : kRenamedModules)
    if (module == other) module = usual;
  const string_view full = model.heap.text(fmt::format("{}.{}", module, name));
  const std::optional<DType> dtype = module == "torch" && name != "string" ? dtype_named(name) : std::nullopt;
  // A class of the file's own TorchScript is no global, but a native one is.
  if (!full.starts_with("__torch__.") || full.starts_with("__torch__.torch.classes."))
    model.pickled_globals[std::string(full)] = dtype || dtype_of_class(full) || find_known(full) != nullptr ||
                                               std::ranges::count(kPackedWeightModules, module) > 0;
  if (dtype) return static_cast<int64_t>(*dtype);
  return model.heap.make(Instance{full});
}

}  // namespace torchport
