// The small types of `torch.export`'s JSON schema, in the spelling of every release.
#pragma once

#include "graph/datum.h"
#include "readers/json.h"

namespace torchport::exported {

/// The member that a union holds, as in `{"as_int": 3}`.
struct Variant {
  std::string_view tag;
  const Json& value;

  static Variant of(const Json& tagged);
};

/// A string, which is copied to the heap only if it has escapes. So the heap must keep the JSON's text.
std::string_view text_of(const Json& string, Heap& heap);

/// The value of a variant that is a plain constant, if it is.
std::optional<Datum> constant_of(const Variant& argument, Heap& heap);

/// As `cuda:0`.
std::string device_of(const Json& device);

// Of a tensor's metadata.
TensorType type_of(const Json& meta);
TensorData tensor_of(const Json& meta, std::shared_ptr<const Storage> storage);
/// Of a `SymInt`.
Size size_of(const Json& symbolic);

}  // namespace torchport::exported
