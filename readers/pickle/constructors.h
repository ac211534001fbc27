// The Python functions that we imitate when a pickle calls them. None of them reads a tensor's bytes.
#pragma once

#include "readers/pickle/pickle.h"

namespace torchport {

struct PickledCall {
  std::string_view name;
  std::span<const Datum> arguments;
  const PickleContext& context;

  const Datum& operator[](size_t index) const {
    require(index < arguments.size(), "the pickle is corrupted: `{}` is given too few arguments", name);
    return arguments[index];
  }
  std::string_view class_name(size_t index) const {
    return (*this)[index].as<Instance*>("a pickled class")->class_name;
  }
  /// An argument that is bytes, which are copied unless they are in the file.
  Buffer buffer(size_t index) const;
  Heap& heap() const { return context.model.heap; }
};

using Imitation = Datum (*)(const PickledCall&);

/// A harmless global. One without imitations is recorded like any other.
struct KnownGlobal {
  std::string_view name;
  Imitation construct = nullptr;
  /// Its arguments are the items of the state, and its result replaces the object.
  Imitation set_state = nullptr;
};

const KnownGlobal* find_known(std::string_view name);
/// What a global stands for. It is noted in the model's `pickled_globals`.
Datum find_global(std::string_view module, std::string_view name, Model& model);

std::span<const KnownGlobal> torch_globals();
std::span<const KnownGlobal> numpy_globals();
Datum first_argument(const PickledCall& call);

/// The dtype of a class such as `torch.FloatStorage` or `torch.cuda.HalfTensor`.
std::optional<DType> dtype_of_class(std::string_view name);
/// The same for a pickled class, or a refusal.
DType dtype_of_storage(const Datum& storage_class);
/// All of a storage, as a tensor of one axis.
TensorData storage_tensor(DType dtype, std::shared_ptr<const Storage> storage);
/// A tensor on a storage, which may be part of a larger one.
TensorData view_of(const TensorData& storage, Ints shape, Ints strides, int64_t offset);

}  // namespace torchport
