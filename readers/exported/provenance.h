// Where an exported node came from: its Python line and its module.
#pragma once

#include "graph/datum.h"
#include "graph/location.h"
#include "readers/json.h"

namespace torchport::exported {

/// The nodes' stack traces, left as they are in the JSON until one is wanted.
class StackTraces : public SourceMap {
 public:
  Location add(const Json& stack_trace);
  /// The innermost frame that is not PyTorch's own, if there is one.
  SourceLine find(uint32_t position) const override;

 private:
  std::vector<std::string_view> traces_;
};

/// The path of the innermost module in a node's `nn_module_stack`.
std::string_view module_path(const Json& stack, Heap& heap);

}  // namespace torchport::exported
