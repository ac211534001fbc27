// Operations on each run of elements along one axis. The result keeps that axis.
#pragma once

#include "lowering/ir/op.h"

namespace torchport::ir {

struct Softmax {
  static constexpr auto kName = "softmax";
  int64_t axis = 0;
  bool is_log = false;

  Fields fields() { return {{"axis", &axis}, {"is_log", &is_log}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

struct CumSum {
  static constexpr auto kName = "cumsum";
  static constexpr auto kTraits = kIsLinear;
  int64_t axis = 0;

  Fields fields() { return {{"axis", &axis}}; }
  TensorType infer(Operands in) const;
  TensorData fold(Constants in, const TensorType& out) const;
  Tensor expand(Operands in) const;
};

/// The position of the first largest or smallest number. With a NaN in the run, it may be any position.
struct ArgExtreme {
  static constexpr auto kName = "arg_extreme";
  int64_t axis = 0;
  bool largest = true;

  Fields fields() { return {{"axis", &axis}, {"largest", &largest}}; }
  TensorType infer(Operands in) const;
  Tensor expand(Operands in) const;
};

/// The positions of the `k` largest or smallest numbers, most extreme first. Equal ones stay in order; none is NaN.
struct TopK {
  static constexpr auto kName = "top_k";
  int64_t axis = 0;
  Size k;
  bool largest = true;

  Fields fields() { return {{"axis", &axis}, {"k", &k}, {"largest", &largest}}; }
  TensorType infer(Operands in) const;
};

}  // namespace torchport::ir
