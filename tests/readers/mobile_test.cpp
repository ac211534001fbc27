#include <bit>

#include "graph/scanner.h"
#include "readers/mobile/bytecode.h"
#include "readers/read_model.h"
#include "tests/readers/graph_text.h"

namespace torchport {
namespace {

/// Decompiles `f(x, n)`, whose arguments are in registers 1 and 2. An instruction is `OPCODE [x [n]]`.
std::string decompile(const std::string& listing) {
  mobile::Bytecode code{
      .name = "f",
      .instructions = {{"STOREN", 1, 2}},
      .operators = {{"aten::neg", "", 1},
                    {"aten::max", "dim", 2},
                    {"aten::clear", "", 1},
                    {"aten::neg", "out", 2},
                    {"aten::old"}},
      .constants = {int64_t{0}, true},
      .types = {"int", "__torch__.P[NamedTuple, [[a, int]]]"},
      .arguments = {{"x", "Tensor"}, {"n", "int"}},
  };
  for (Scanner in(listing); !in.at_end(); in.take(";")) {
    const auto number = [&] { return static_cast<int32_t>(in.take_integer().value_or(0)); };
    code.instructions.push_back({in.name("an opcode"), number(), number()});
  }
  code.instructions.push_back({"RET"});
  const auto read = [&] {
    Model model;
    mobile::add_bytecode({&code, 1}, model);
    return model;
  };
  return body_or_refusal(read, "f");
}

TEST(Bytecode, RecoversTheGraph) {
  struct Case {
    const char *listing, *want;
  };
  for (const auto& [listing, want] : {
           Case{"LOAD 1; OP 0; GET_ATTR 3", "%0 = aten::neg.default(%x); %1 = prim::GetAttr(%0, 3); return %1"},
           Case{"LOAD 1; LOADC 0; OP 1; STOREN 3 2; DROPR 3; MOVE 4", "%0, %1 = aten::max.dim(%x, 0); return %1"},
           Case{"LOAD 1; LOAD 2; OP 3", "%0 = aten::neg.out(%x, out=%n); return %0"},
           Case{"LOAD 2; NAMED_TUPLE_CONSTRUCT 1 1", R"(%0 = prim::NamedTupleConstruct("__torch__.P", %n); return %0)"},
           Case{"LOAD 2; UNCHECKED_CAST; ISINSTANCE 0 1", "%0 = prim::isinstance(%n) as int; return %0"},
           Case{"LOAD 1; LOADC 0; LOADC 0; TO_LIST", "%0 = prim::tolist(%x) as int; return %0"},
           // An operator without a result, below the result of its branch.
           Case{"LOAD 2; JF 5; LOAD 1; OP 2; LOADC 0; JMP 2; LOAD 2",
                "%0 = prim::If(%n); block():; %1 = aten::clear.default(%x); -> (0); block():; -> (%n); return %0"},
           Case{"LOAD 2; JF 4; LOAD 1; LOAD 1; JMP 4; LOAD 2; LOAD 1; OP 0; STOREN 3 2; LOAD 4",
                "%0, %1 = prim::If(%n); block():; -> (%x, %x); block():; %2 = aten::neg.default(%x); -> (%n, %2); "
                "return %1"},
           Case{"LOADC 0; LOAD 2; LOADC 1; LOAD 1; LOOP 6 3; STOREN 3 2; LOADC 1; MOVE 4; OP 0; JMP -5",
                "%0 = prim::Loop(%n, True, %x); block(%1, %2):; %3 = aten::neg.default(%2); -> (True, %3); return %0"},
       })
    EXPECT_EQ(decompile(listing), want) << listing;
}

TEST(Bytecode, RefusesWhatNoCompilerWrites) {
  for (const auto& [listing, fault] : {
           std::pair{"OP 0", "the stack has too few values"},
           {"LOADC 2", "an index is out of range"},
           {"LOAD 1; STORE 2", "a register is stored twice"},
           {"LOAD 2; JF -1", "a jump leaves its block"},
           {"LOAD 2; JF 4; LOAD 1; STORE 3; JMP 1; LOAD 3", "a register has no value"},
           {"LOAD 1; LIST_UNPACK 2000000000", "too many results"},
           {"JMP 0", "`JMP` where it is not supported"},
           {"LOAD 1; OP 4", "too old to say how many arguments"},
       })
    EXPECT_THAT(decompile(listing), testing::HasSubstr(fault)) << listing;
}

TEST(Flatbuffer, RefusesWhatTheVerifierDoes) {
  const auto read = [] { return read_model(buffer_of("\xff\xff\xff\x0fPTMF and nothing more")); };
  EXPECT_EQ(body_or_refusal(read, ""), "the flatbuffer is truncated or corrupted");
}

struct NnapiOperand {
  int32_t type;
  std::vector<int32_t> shape;
  std::vector<int32_t> value;
  float scale = 0;
};

NnapiOperand number(int32_t value) { return {1, {}, {value}}; }
NnapiOperand real(float value) { return {0, {}, {std::bit_cast<int32_t>(value)}}; }
NnapiOperand list(const std::vector<int32_t>& values) { return {4, {static_cast<int32_t>(values.size())}, values}; }

/// Reads a blob of one operation, whose first operand is the input and whose output is like it.
std::string translate(int32_t code, std::vector<NnapiOperand> operands) {
  const auto last = static_cast<int32_t>(operands.size());
  operands.push_back(operands[0]);
  std::vector<int32_t> words{1, last + 1, last - 1, 1, 1, 1};
  const auto add = [&](const std::vector<int32_t>& more) { words.insert(words.end(), more.begin(), more.end()); };
  for (const NnapiOperand& operand : operands)
    add({operand.type, static_cast<int32_t>(operand.shape.size()), std::bit_cast<int32_t>(operand.scale), 0});
  for (int32_t i = 1; i < last; ++i) add({i, 0, static_cast<int32_t>(4 * operands[i].value.size())});
  add({code, last, 1});
  for (const NnapiOperand& operand : operands) add(operand.shape);
  for (const NnapiOperand& operand : operands) add(operand.value);
  for (int32_t i = 0; i <= last; ++i) add({i});
  add({0, last});
  const std::string_view bytes(reinterpret_cast<const char*>(words.data()), 4 * words.size());
  return body_or_refusal([&] { return read_model(buffer_of(bytes)); }, "__torch__.nnapi0.NnapiModule.forward");
}

TEST(Nnapi, TranslatesOperations) {
  const NnapiOperand image{3, {1, 4, 4, 1}};
  const NnapiOperand zero = number(0);
  const NnapiOperand one = number(1);
  struct Case {
    int32_t code;
    std::vector<NnapiOperand> operands;
    const char* want;
  };
  for (const auto& [code, operands, want] : std::vector<Case>{
           {0,
            {image, real(2), number(3)},
            "%0 = aten::add(%arg_0, float32[]{2.0}); %1 = aten::hardtanh(%0, 0.0, 6.0)"},
           {1,
            {image, one, one, zero, zero, one, number(2), number(3), one, zero, zero},
            "%0 = aten::permute(%arg_0, [0, 3, 1, 2]); "
            "%1 = aten::avg_pool2d(%0, [1, 3], [2, 1], [0, 1], count_include_pad=False); "
            "%2 = aten::permute(%1, [0, 2, 3, 1]); return %2"},
           {91,
            {image, {3, {2, 1, 1, 1}, {0, 0}}, {3, {2}, {0, 0}}, zero, zero, zero, zero, one, one, zero, one},
            "aten::conv_transpose2d(%arg_0, float32[1,2,1,1]{0.0, 0.0}, float32[2]{0.0, 0.0}, [1, 1], [0, 0])"},
           {35,
            {{3, {4, 4}}, list({1, 2}), list({3, 0}), list({2, 1}), zero, one, number(2)},
            "%0 = aten::select(%arg_0, 1, 2); %1 = aten::slice(%0, 0, 1, None, 2)"},
           {25, {image, real(2), one}, "%0 = aten::mul(%arg_0, 2.0); %1 = aten::softmax(%0, 1)"},
           {19,
            {{5, {2}, {}, 0.5}},
            "%0 = aten::_make_per_tensor_quantized_tensor(%arg_0, 0.5, 0); %1 = aten::dequantize(%0); "
            "%2 = aten::relu(%1); %3 = aten::quantize_per_tensor(%2, 0.5, 0, 13)"},
           {22, {image}, "the form with 1 inputs and 1 outputs is not supported"},
           {5, {image}, "NNAPI operation 5 is not supported"},
       })
    EXPECT_THAT(translate(code, operands), testing::HasSubstr(want)) << code;
}

}  // namespace
}  // namespace torchport
