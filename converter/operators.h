// What converts, as the registry itself has it.
#pragma once

#include <string>
#include <vector>

namespace torchport {

/// In alphabetical order, as `aten::add`. Their in-place, `out=` and `_copy` variants convert too.
std::vector<std::string> operator_names();

/// The targets to which a conformance case with this operator converts, as `onnx caffe2`. Empty if no case has it.
std::string_view tested_targets(std::string_view name);

}  // namespace torchport
