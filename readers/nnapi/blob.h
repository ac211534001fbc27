// The model that PyTorch hands to Android's Neural Networks API, packed as 32-bit words.
//
// It is a flat list of operations over numbered operands. Everything is an operand, down to a stride or a flag, and
// those that are constant have a value: in the blob if it is small, and otherwise in a list of weights beside it.
#pragma once

#include "graph/datum.h"

namespace torchport::nnapi {

struct Blob {
  struct Operand {
    DType dtype = kFloat32;
    Ints shape;  // A size of 0 is left to run time.
    double scale = 0;
    int64_t zero_point = 0;
    std::optional<TensorData> value;
  };
  struct Operation {
    int32_t code;
    std::vector<uint32_t> inputs;
    std::vector<uint32_t> outputs;
  };

  std::vector<Operand> operands;  // Every index below is checked to be one of these.
  std::vector<Operation> operations;
  std::vector<uint32_t> inputs;
  std::vector<uint32_t> outputs;
};

/// A blob has no magic number, but its header is unlike the start of anything else.
bool looks_like_blob(Bytes bytes);
Blob parse_blob(const Buffer& bytes, std::span<const Datum> weights);

}  // namespace torchport::nnapi
