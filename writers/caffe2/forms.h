// How each operation is said in Caffe2, family by family. `target.h` explains forms.
//
// Caffe2 computes in float32, with int64 for indices, and checks little: it ignores an argument that it does not know,
// and some operators read past an operand of the wrong shape. So a form takes only the cases in which it is exact.
#pragma once

#include "lowering/ir/passes/target.h"

namespace torchport::caffe2 {

using ir::DTypes;
using ir::native;
using ir::native_all;
using ir::Site;
using ir::Target;

inline constexpr DTypes kFloat{kFloat32};
inline constexpr DTypes kDouble{kFloat64};
inline constexpr DTypes kBools{kBool};
inline constexpr DTypes kInts{kInt32, kInt64};
inline constexpr DTypes kFloats = kFloat | kDouble;
inline constexpr DTypes kNumbers = kFloats | kInts;
inline constexpr DTypes kAnyType = kNumbers | kBools | DTypes{kFloat16, kInt8, kUInt8, kInt16, kUInt16, kString};

/// Caffe2's number for a dtype, as in `Cast`'s argument `to`.
int64_t data_type(DType dtype);

/// The first result of an operator that insists on giving `extra` more.
Tensor first_of(std::string name, const Tensors& inputs, TensorType result, size_t extra, ir::Attributes attributes);

/// The operator that calls one of PyTorch's own by name. Not every build of Caffe2 has it, so it is the last resort.
inline constexpr auto kAten = "ATen";
/// Stands for an index of words, which is filled with the weights. Its attributes are its name and its words.
inline constexpr auto kIndex = "StringIndexCreate";

/// Every family's forms.
const Target& all_forms();

void add_elementwise_forms(Target& target);
void add_layer_forms(Target& target);
void add_movement_forms(Target& target);
void add_reduction_forms(Target& target);
void add_word_forms(Target& target);

}  // namespace torchport::caffe2
