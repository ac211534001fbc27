// The symbolic sizes and guards of an exported program, which are SymPy's and Python's expressions.
//
// The same size may be `(3*s0)//2`, `FloorDiv(Mul(Integer(3), Symbol('s0')), Integer(2))`, or in a guard
// `math.trunc(1.5*torch.sym_float(L['x'].size()[0]))`. Floats are read as fractions, so all come out as one `Size`.
//
// While it traces, PyTorch takes every size to be at least 2, and records a guard wherever it has asked whether one is
// 1. Those are a formality: they chose between layouts, or between two ways to one result. We leave them out, because
// most models are run on a batch of one.
#pragma once

#include "graph/size.h"

namespace torchport::exported {

/// Gives the size of an input that a guard names, as `L['pair'][0].size()[2]` has the path `pair`, `0` and the axis 2.
/// An integer input has no axis.
using InputSize = std::function<Size(const std::vector<std::string>& path, std::optional<int64_t> axis)>;

Size parse_size_expression(std::string_view text);
/// What a guard asks beyond the formality.
Condition parse_guard(std::string_view text, const InputSize& input_size);
/// Whether a condition holds whenever every size is at least 2.
bool is_formality(const Condition& guard);

}  // namespace torchport::exported
