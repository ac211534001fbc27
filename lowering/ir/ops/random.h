// Numbers that are drawn anew each time that the model runs.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

/// Uniform from 0 up to 1, or standard normal.
struct Random {
  static constexpr auto kName = "random";
  static constexpr auto kTraits = kHasEffects;
  enum class Distribution : uint8_t { kUniform, kNormal };
  Distribution distribution = Distribution::kUniform;
  Shape shape;
  DType dtype = kFloat32;

  Fields fields() {
    return {{"distribution", Choice(&distribution, "uniform normal")}, {"shape", &shape}, {"dtype", &dtype}};
  }
  TensorType infer(Operands in) const {
    require_operands(in, 0, 0);
    require(dtype == kFloat32 || dtype == kFloat64, "cannot draw random numbers in {}", dtype);
    return {dtype, shape};
  }
};

}  // namespace torchport::ir
