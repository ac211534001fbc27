// How each operation is said in ONNX, family by family. `target.h` explains forms; their version is the opset.
//
// A form lists the dtypes that ONNX Runtime has a kernel for on the CPU, which are often fewer than ONNX allows. An
// operator outside the standard domain is named `domain::Name`.
#pragma once

#include "lowering/ir/passes/target.h"

namespace torchport::onnx {

using ir::DTypes;
using ir::native;
using ir::native_all;
using ir::Site;
using ir::Target;

/// ONNX Runtime runs float16 wherever it has a kernel for float32, and a GPU gains by it.
inline constexpr DTypes kFloat{kFloat32, kFloat16};
inline constexpr DTypes kFloats = kFloat | DTypes{kFloat64};
inline constexpr DTypes kInts{kInt32, kInt64};
inline constexpr DTypes kNumbers = kFloats | kInts;
inline constexpr DTypes kBytes{kInt8, kUInt8};
inline constexpr DTypes kAllInts = kInts | kBytes | DTypes{kInt16, kUInt16, kUInt32, kUInt64};
inline constexpr DTypes kAnyType = kFloats | kAllInts | DTypes{kBool, kBFloat16, kString};

/// ONNX's number for a dtype, as in `Cast`'s attribute `to`.
int64_t data_type(DType dtype);
DType dtype_numbered(int64_t number);

/// Every family's forms.
const Target& all_forms();

void add_along_axis_forms(Target& target);
void add_boundary_forms(Target& target);
void add_elementwise_forms(Target& target);
void add_filling_forms(Target& target);
void add_image_forms(Target& target);
void add_layer_forms(Target& target);
void add_fourier_forms(Target& target);
void add_quantized_forms(Target& target);
void add_movement_forms(Target& target);
void add_reduction_forms(Target& target);
void add_word_forms(Target& target);

}  // namespace torchport::onnx
