#include "lowering/ir/ops/all.h"

#include "lowering/ir/ops/along_axis.h"
#include "lowering/ir/ops/attention.h"
#include "lowering/ir/ops/boundary.h"
#include "lowering/ir/ops/complex.h"
#include "lowering/ir/ops/control.h"
#include "lowering/ir/ops/elementwise.h"
#include "lowering/ir/ops/fourier.h"
#include "lowering/ir/ops/indexed.h"
#include "lowering/ir/ops/layers.h"
#include "lowering/ir/ops/movement.h"
#include "lowering/ir/ops/pixel_shuffle.h"
#include "lowering/ir/ops/quantized.h"
#include "lowering/ir/ops/random.h"
#include "lowering/ir/ops/recurrent.h"
#include "lowering/ir/ops/reduce.h"
#include "lowering/ir/ops/repetition.h"
#include "lowering/ir/ops/resize.h"
#include "lowering/ir/ops/sampling.h"
#include "lowering/ir/ops/values.h"
#include "lowering/ir/ops/windows.h"
#include "lowering/ir/ops/words.h"

namespace torchport::ir {

Op op_named(std::string_view name) {
  for (const FunctionInfo& row : all_functions())
    if (row.name == name) return Elementwise{row.function};
  // clang-format off
  for (const Op& op : std::initializer_list<Op>{
           MakeComplex{},
           If{}, Loop{}, Check{}, AsList{}, Custom{},
           Gather{}, GatherElements{}, ScatterElements{}, NonZero{},
           Reshape{}, Transpose{}, Broadcast{}, Slice{}, UpdateSlice{}, Split{}, Concat{}, Pad{},
           Tile{}, Extend{}, PixelShuffle{}, Random{},
           Softmax{}, CumSum{}, ArgExtreme{}, TopK{}, Dft{},
           Reduce{}, MatMul{},
           Convolution{}, Pool{}, Resize{}, Linear{}, BatchNorm{}, GroupNorm{}, LayerNorm{}, RmsNorm{},
           Attention{}, Recurrent{}, GridSample{}, RoiAlign{}, NonMaxSuppression{},
           MakeQuantized{}, Quantize{}, Dequantize{}, IntegerMatMul{},
           Sizes{}, AsSize{}, Relabel{}, Iota{}, Cast{},
           LookUp{}, Label{},
       })
    if (op.kind().name == name) return op;
  // clang-format on
  refuse("`{}` is not an operation", name);
}

}  // namespace torchport::ir
