// Where in the user's Python a node came from.
//
// Debug records are often larger than the code and are wanted only for a diagnostic, so a location is just a position
// in a table that reads them when asked.
#pragma once

#include <cstdint>

#include "graph/error.h"

namespace torchport {

class SourceMap {
 public:
  SourceMap() = default;
  SourceMap(const SourceMap&) = delete;
  SourceMap& operator=(const SourceMap&) = delete;
  virtual ~SourceMap() = default;
  /// Never refuses: damaged or missing records give as much as is known.
  virtual SourceLine find(uint32_t position) const = 0;
};

struct Location {
  const SourceMap* map = nullptr;  // Lives in the model's heap.
  uint32_t position = 0;

  SourceLine source() const { return map != nullptr ? map->find(position) : SourceLine(); }
};

}  // namespace torchport
