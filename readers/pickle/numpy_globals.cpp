// The functions with which NumPy rebuilds its arrays.
#include <array>

#include "readers/arrays/numpy.h"
#include "readers/mapped_file.h"
#include "readers/pickle/constructors.h"

namespace torchport {
namespace {

// A dtype is `numpy.dtype('f4', ...)`, with its byte order second in its state.
std::string descriptor_of(const Datum& dtype) {
  const Instance& made = *dtype.as<Instance*>("an array's dtype");
  require(!made.arguments.empty() && made.state, "the pickle is corrupted: an array's dtype is incomplete");
  return fmt::format("{}{}", made.state->items("a dtype's state", 2)[1].as<std::string_view>("a byte order"),
                     made.arguments[0].as<std::string_view>("a dtype's code"));
}

Datum array_of(const NumpyLayout& layout, const Buffer& elements, Heap& heap) {
  return numpy_array(layout, storage_in(elements, elements.bytes), heap);
}

Datum make_empty_array(const PickledCall& call) { return call.heap().make(Instance{"numpy.ndarray"}); }

// (version, shape, dtype, whether in Fortran's order, elements)
Datum fill_array(const PickledCall& call) {
  const NumpyLayout layout{descriptor_of(call[2]), call[1].integers("an array's shape"), call[3].as<bool>("an order")};
  // An array of Python objects is a list. Without axes, it is how `numpy.save` wraps a dict.
  if (call[4].get_if<Sequence*>()) return layout.shape.empty() ? call[4].items("an array's objects", 1)[0] : call[4];
  return array_of(layout, call.buffer(4), call.heap());
}

// (elements, dtype, shape, order)
Datum array_from_buffer(const PickledCall& call) {
  const auto order = call[3].as<std::string_view>("an array's order");
  const NumpyLayout layout{descriptor_of(call[1]), call[2].integers("an array's shape"), order == "F"};
  require(order == "C" || order == "F", "pickled arrays with permuted axes are not supported");
  return array_of(layout, call.buffer(0), call.heap());
}

constexpr auto kNumpyGlobals = std::to_array<KnownGlobal>({
    {"numpy.core.multiarray._reconstruct", make_empty_array},
    {"numpy.ndarray", nullptr, fill_array},
    {"numpy.core.numeric._frombuffer", array_from_buffer},
    {"numpy.core.multiarray.scalar"},
    {"numpy.dtype"},
});

}  // namespace

std::span<const KnownGlobal> numpy_globals() { return kNumpyGlobals; }

}  // namespace torchport
