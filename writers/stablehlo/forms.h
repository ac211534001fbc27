// How each operation is said in StableHLO, family by family. `target.h` explains forms.
//
// An attribute that is a string is MLIR's own text for it, and the one named `region` is the operator's region. Most
// operators take their sizes as attributes, and have a `dynamic_` twin that takes them as tensors.
#pragma once

#include "lowering/ir/passes/target.h"

namespace torchport::stablehlo {

using ir::DTypes;
using ir::native;
using ir::native_all;
using ir::Site;
using ir::Target;

/// XLA adds up in the dtype that it is given, where PyTorch uses at least float32. So sums list only the wide floats.
inline constexpr DTypes kWideFloats{kFloat32, kFloat64};
inline constexpr DTypes kFloats = kWideFloats | DTypes{kFloat16, kBFloat16};
inline constexpr DTypes kSigned{kInt8, kInt16, kInt32, kInt64};
inline constexpr DTypes kUnsigned{kUInt8, kUInt16, kUInt32, kUInt64};
inline constexpr DTypes kInts = kSigned | kUnsigned;
inline constexpr DTypes kNumbers = kFloats | kInts;
inline constexpr DTypes kAnyType =
    kNumbers | DTypes{kBool, kFloat8E4M3Fn, kFloat8E4M3Fnuz, kFloat8E5M2, kFloat8E5M2Fnuz};

/// Stands for a `shape_assertion`, which has no result. This gives its first operand, so that it is not dead code.
inline constexpr auto kAssertion = "assertion";

/// The region that combines two scalars with an operator such as `add`.
ir::Attribute combiner(std::string_view name, DType dtype);
/// Which comparison a `compare` makes, such as `LT`.
ir::Attribute direction(std::string_view name);

/// Whether `size` needs more than the shapes of the inputs.
bool comes_from_data(const Size& size);

/// Every family's forms.
const Target& all_forms();

void add_elementwise_forms(Target& target);
void add_fourier_forms(Target& target);
void add_indexed_forms(Target& target);
void add_movement_forms(Target& target);
void add_reduction_forms(Target& target);

}  // namespace torchport::stablehlo
