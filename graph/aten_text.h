// The aten graph as text, for `--dump aten` and for tests. Indentation is only for the eye.
//
//   graph(%x: float32[n,4], %k: size(k), %steps: int = 3, %mask: Optional[Tensor] = None) -> Tensor:
//     guard(n<=64)
//     %top, %where = aten::max.dim(%x, dim=1) in "module.path"
//     %all = prim::ListConstruct() as List[Tensor]
//     %y = prim::Loop(%steps, True, %top)
//       block(%i, %before):
//         %after = aten::add(%before, float32[1]{0.5})
//         -> (True, %after)
//     return %y
//
// Several results after `return` are a tuple, and `names("a", "b")` beside the guards names them. Literals are those of
// datum_text.h. A model is any number of functions, which start with their names as `graph` does here, and of these:
//
//   class Net(Module):
//     parameter weight: Tensor
//     field scale: float
//     constant depth = 3
//   root Net() with {"weight": float32[2]{1.0, 2.0}, "scale": 0.5}
//   operator_version 3
#pragma once

#include "graph/model.h"

namespace torchport {

std::string to_text(const aten::Type& type);
std::string to_text(const aten::Function& function);
std::string to_text(const Model& model);

/// Adds what `text` defines to the model.
void parse_aten(std::string_view text, Model& model);

/// In the order of `aten::Class::Kind`.
inline constexpr std::string_view kClassKindNames[] = {"object", "Module", "NamedTuple", "Enum"};

}  // namespace torchport
