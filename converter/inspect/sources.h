// The Python lines behind a model, each kept once, and the TorchScript code that was made from them.
#pragma once

#include "converter/inspect/inspect.h"
#include "graph/model.h"

namespace torchport {

class Sources {
 public:
  explicit Sources(Detail detail) : detail_(detail) {}

  /// An index in `lines`, or `kNowhere`.
  int find(const Location& location);

  std::vector<SourceLine> lines;

 private:
  int intern(SourceLine line);

  Detail detail_;
  std::map<std::pair<const SourceMap*, uint32_t>, int> by_location_;
  std::map<std::tuple<std::string, int, int, int>, int> by_place_;
};

/// A piece reaches from where an operator starts to where the next one does, or to the end of its line.
std::vector<Inspection::Code> split_code(const Model& model, Sources& sources);

}  // namespace torchport
