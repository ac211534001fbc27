// The ONNX forms of lists as outputs, and of users' own operators.
#include "lowering/ir/ops/boundary.h"

#include "writers/onnx/forms.h"

namespace torchport::onnx {

void add_boundary_forms(Target& target) {
  // A list cannot be cast back, so a dtype without a kernel is declined and not left to legalization.
  target.add<ir::AsList>({kAnyType}, [](const ir::AsList& op, const Site& at) {
    if (!kNumbers.has(at.in[0].dtype())) return Tensors();
    return at.node("SplitToSequence", at.in, {{"axis", op.axis}, {"keepdims", std::ssize(at.in) - 1}});
  });
  target.add<ir::Custom>({kAnyType},
                         [](const ir::Custom& op, const Site& at) { return at.node(op.name, at.in, op.attributes); });
}

}  // namespace torchport::onnx
