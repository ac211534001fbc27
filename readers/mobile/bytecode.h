// The bytecode of PyTorch's mobile interpreter, as both of its file formats hold it.
//
// It is a stack machine with registers. Most files keep their TorchScript source as well, which is read instead: it has
// names and calls, while the bytecode has all calls inlined and knows attributes only by their slots.
#pragma once

#include "graph/model.h"

namespace torchport::mobile {

/// In the order of their codes in a flatbuffer. An archive gives their names.
inline constexpr std::string_view kOpcodes[] = {
    // clang-format off
    "OP", "OPN", "LOAD", "MOVE", "STOREN", "STORE", "DROP", "DROPR", "LOADC", "JF", "JMP", "LOOP", "RET", "WAIT", "CALL",
    "GUARD", "TYPECHECK", "FAIL_GUARD", "PROFILE_OP", "TAIL_CALL", "INTERFACE_CALL", "GET_ATTR", "SET_ATTR",
    "LIST_UNPACK", "TUPLE_CONSTRUCT", "NAMED_TUPLE_CONSTRUCT", "LIST_CONSTRUCT", "DICT_CONSTRUCT", "CREATE_OBJECT",
    "ISINSTANCE", "TUPLE_SLICE", "TUPLE_INDEX", "RAISE_EXCEPTION", "DICT_INDEX", "UNCHECKED_CAST", "__IS__",
    "UN_INITIALIZED", "__ISNOT__", "FORMAT", "DEVICE", "DTYPE", "DIM", "__NOT__", "TO_LIST", "NUM_TO_TENSOR", "IS_CUDA",
    "FORK", "WARN",
    // clang-format on
};

struct Instruction {
  std::string_view opcode;
  int32_t x = 0;
  int32_t n = 0;
};

struct Bytecode {
  struct Operator {
    std::string_view name;
    std::string_view overload;
    int64_t argument_count = -1;  // On the stack. Recorded from version 6.
  };
  struct Argument {
    std::string_view name;
    std::string_view type;
    Datum default_value;  // None also stands for no default.
  };

  std::string_view name;
  std::vector<Instruction> instructions;
  std::vector<Operator> operators;
  std::vector<Datum> constants;
  std::vector<std::string_view> types;
  std::vector<Argument> arguments;
  std::string_view result_type;
};

/// Gives a model that has its root these functions, and classes for its objects.
void add_bytecode(std::span<const Bytecode> functions, Model& model);

}  // namespace torchport::mobile
