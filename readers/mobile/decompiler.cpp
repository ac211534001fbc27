#include "readers/mobile/decompiler.h"

#include <algorithm>
#include <array>
#include <unordered_map>

#include "readers/torchscript/code.h"
#include "readers/torchscript/jit_nodes.h"

namespace torchport::mobile {
namespace {

constexpr int kDeepestNesting = 500;

// A count that the instruction gives as its X or its N.
constexpr int kX = -1;
constexpr int kN = -2;

/// An instruction that is just an operator.
struct PlainInstruction {
  std::string_view opcode;
  std::string_view op;
  int operands;
  int results = 1;
};

constexpr auto kPlainInstructions = std::to_array<PlainInstruction>({
    {"LIST_CONSTRUCT", "prim::ListConstruct", kN},
    {"DICT_CONSTRUCT", "prim::DictConstruct", kN},
    {"TUPLE_CONSTRUCT", "prim::TupleConstruct", kX},
    {"LIST_UNPACK", "prim::Unpack", 1, kX},
    {"TUPLE_INDEX", "aten::__getitem__", 2},
    {"DICT_INDEX", "aten::__getitem__", 2},
    {"RAISE_EXCEPTION", "prim::RaiseException", 2, 0},
    {"WARN", "aten::warn", 2, 0},
    {"UNCHECKED_CAST", "prim::unchecked_cast", 1},
    {"UN_INITIALIZED", "prim::Uninitialized", 0},
    {"__IS__", "aten::__is__", 2},
    {"__ISNOT__", "aten::__isnot__", 2},
    {"__NOT__", "aten::__not__", 1},
    {"FORMAT", "aten::format", kX},
    {"DEVICE", "prim::device", 1},
    {"DTYPE", "prim::dtype", 1},
    {"DIM", "aten::dim", 1},
    {"IS_CUDA", "prim::is_cuda", 1},
    {"TO_LIST", "prim::tolist", 3},
    {"NUM_TO_TENSOR", "prim::NumToTensor", 1},
});

class Decompiler {
 public:
  Decompiler(const Bytecode& code, Model& model) : code_(code), model_(model), emitter_(function_) {}

  aten::Function run() && {
    function_.name = code_.name;
    if (!code_.result_type.empty()) function_.result_type = type_named(code_.result_type);
    for (const auto& [name, type, default_value] : code_.arguments) {
      aten::Parameter& parameter = function_.parameters.emplace_back(aten::Parameter{name, type_named(type)});
      if (!default_value.is_none() || parameter.type.name == "Optional") parameter.default_value = default_value;
    }
    const int64_t last = std::ssize(code_.instructions) - 1;
    check(item(code_.instructions, last).opcode == "RET", "it does not end by returning");
    emitter_.define([&](const Operands& parameters) { return top(run_block(parameters, last), 1)[0]; });
    return std::move(function_);
  }

 private:
  void check(bool holds, std::string_view fault) const {
    require(holds, "the bytecode of `{}` is corrupted at instruction {}: {}", code_.name, next_ - 1, fault);
  }

  template <class Item>
  const Item& item(const std::vector<Item>& table, int64_t index) const {
    check(0 <= index && index < std::ssize(table), "an index is out of range");
    return table[index];
  }

  Operands top(const Operands& stack, int64_t count) const {
    check(0 <= count && count <= std::ssize(stack), "the stack has too few values");
    return {stack.end() - count, stack.end()};
  }
  Operands pop(int64_t count) {
    Operands popped = top(stack_, count);
    stack_.resize(stack_.size() - count);
    return popped;
  }
  void push(const Operands& values) { stack_.insert(stack_.end(), values.begin(), values.end()); }

  void add(aten::Node node, int64_t result_count = 1) {
    // It takes an instruction to make a lone result and one to use each of several, which bounds a count from the file.
    check(0 <= result_count && (results_ += result_count) <= 2 * std::ssize(code_.instructions), "too many results");
    push(torchscript::add_jit_node(std::move(node), result_count, emitter_));
  }

  /// Reads a type. That of a named tuple also defines it: `Name[NamedTuple, [[field, type], ...]]`.
  aten::Type type_named(std::string_view text) {
    aten::Type type = torchscript::parse_type(text, model_.heap);
    declare_named_tuples(type);
    return type;
  }

  void declare_named_tuples(aten::Type& type) {
    for (aten::Type& argument : type.arguments) declare_named_tuples(argument);
    if (type.arguments.size() != 2 || type.arguments[0].name != "NamedTuple") return;
    aten::Class declared{.kind = aten::Class::Kind::kNamedTuple};
    for (const aten::Type& field : type.arguments[1].arguments)
      declared.fields.push_back({model_.heap.text(item(field.arguments, 0).name), item(field.arguments, 1)});
    model_.classes.insert_or_assign(type.name, std::move(declared));
    type.arguments.clear();
  }

  /// Runs up to the instruction `end`, and gives the stack that is left. Registers stored in the block end with it.
  Operands run_block(Operands stack, int64_t end) {
    require(++depth_ <= kDeepestNesting, "the bytecode is nested more than {} deep", kDeepestNesting);
    check(next_ <= end && end <= end_, "a jump leaves its block");
    const int64_t outer_end = std::exchange(end_, end);
    const size_t outer_stored = stored_.size();
    std::swap(stack_, stack);
    while (next_ < end) step(item(code_.instructions, next_++));
    std::swap(stack_, stack);
    for (; stored_.size() > outer_stored; stored_.pop_back()) registers_.erase(stored_.back());
    end_ = outer_end;
    --depth_;
    return stack;
  }

  void step(const Instruction& instruction) {
    const auto& [opcode, x, n] = instruction;
    if (opcode == "LOAD" || opcode == "MOVE") load(x);
    else if (opcode == "LOADC") stack_.push_back(literal(item(code_.constants, x)));
    else if (opcode == "STORE" || opcode == "STOREN") store(x, pop(opcode == "STORE" ? 1 : n));
    else if (opcode == "DROP") pop(1);
    else if (opcode == "OP") call(item(code_.operators, x), item(code_.operators, x).argument_count);
    else if (opcode == "OPN") call(item(code_.operators, x), n);
    else if (opcode == "JF") branch(next_ - 1 + x);
    else if (opcode == "LOOP") loop(next_ - 1 + x, n);
    else if (opcode == "GET_ATTR") add({.op = "prim::GetAttr", .operands = on_object(1, int64_t{x})});
    else if (opcode == "SET_ATTR") add({.op = "prim::SetAttr", .operands = on_object(2, int64_t{x})}, 0);
    else if (opcode == "INTERFACE_CALL")
      add({.op = "prim::CallMethod", .operands = on_object(n, item(code_.constants, x))});
    else if (opcode == "CREATE_OBJECT") construct("prim::CreateObject", x, 0);
    else if (opcode == "NAMED_TUPLE_CONSTRUCT") construct("prim::NamedTupleConstruct", x, n);
    else if (opcode == "ISINSTANCE") is_instance(x, n);
    else if (opcode == "TUPLE_SLICE") slice(x, int64_t{x} + n);
    else if (opcode != "DROPR") plain(instruction);
  }

  void plain(const Instruction& instruction) {
    const auto* found = std::ranges::find(kPlainInstructions, instruction.opcode, &PlainInstruction::opcode);
    require(found != kPlainInstructions.end(), "the bytecode of `{}` has `{}` where it is not supported", code_.name,
            instruction.opcode);
    const auto count = [&](int given) { return given == kX ? instruction.x : given == kN ? instruction.n : given; };
    add({.op = found->op, .operands = pop(count(found->operands))}, count(found->results));
  }

  void load(int64_t index) {
    check(registers_.contains(index), "a register has no value");
    stack_.push_back(registers_.at(index));
  }

  void store(int64_t index, const Operands& values) {
    for (const aten::Operand& value : values) {
      stored_.push_back(index);
      check(registers_.emplace(index++, value).second, "a register is stored twice");
    }
  }

  /// How many results the node that has just ended must have, if it has several. A store just past its block is not its
  /// own.
  std::optional<int64_t> stored_next() const {
    const Instruction& next = item(code_.instructions, next_);
    return next_ < end_ && next.opcode == "STOREN" ? std::optional(next.n) : std::nullopt;
  }

  void call(const Bytecode::Operator& callee, int64_t argument_count) {
    if (argument_count < 0)
      throw Error("the file has no source, and its bytecode is too old to say how many arguments `{}` is given",
                  callee.name)
          .help("use the file as PyTorch saved it, with its `code` folder");
    Operands operands = pop(argument_count);
    // Default arguments before it are left out, so it has no position.
    if (callee.overload.ends_with("out") && !operands.empty()) operands.back().keyword = "out";
    const std::string_view overload = callee.overload.empty() ? "default" : callee.overload;
    add({.op = callee.name, .overload = overload, .operands = std::move(operands)}, stored_next().value_or(1));
  }

  /// Pops an object and what follows it, and puts `member` between them.
  Operands on_object(int64_t count, Datum member) {
    check(count > 0, "there is no object");
    Operands operands = pop(count);
    operands.insert(operands.begin() + 1, literal(member));
    return operands;
  }

  void construct(std::string_view op, int64_t type, int64_t count) {
    const auto declared = model_.classes.try_emplace(type_named(item(code_.types, type)).name).first;
    Operands operands = pop(count);
    operands.insert(operands.begin(), literal_text(model_.heap.text(declared->first)));
    add({.op = op, .operands = std::move(operands)});
  }

  void is_instance(int64_t first, int64_t count) {
    aten::Type any{"Union"};
    for (int64_t i = 0; i < count; ++i) any.arguments.push_back(type_named(item(code_.types, first + i)));
    add({.op = "prim::isinstance", .operands = pop(1), .type = count == 1 ? any.arguments[0] : any});
  }

  void slice(int64_t start, int64_t end) {
    add({.op = "aten::slice", .operands = {pop(1)[0], literal(start), literal(end)}});
  }

  /// Takes the jump that closes a block, and gives its target.
  int64_t take_jump() {
    const Instruction& jump = item(code_.instructions, next_++);
    check(jump.opcode == "JMP" && next_ <= end_, "a block does not end with a jump");
    return next_ - 1 + jump.x;
  }

  void branch(int64_t otherwise) {
    aten::Node node{.op = "prim::If", .operands = pop(1)};
    node.blocks.push_back(emitter_.block([&] { return run_block({}, otherwise - 1); }));
    const int64_t end = take_jump();
    node.blocks.push_back(emitter_.block([&] { return run_block({}, end); }));
    const bool both_leave_values = !node.blocks[0].results.empty() && !node.blocks[1].results.empty();
    const int64_t result_count = stored_next().value_or(both_leave_values ? 1 : 0);
    for (aten::Block& block : node.blocks) block.results = top(block.results, result_count);
    add(std::move(node), result_count);
  }

  void loop(int64_t end, int64_t operand_count) {
    const int64_t start = next_ - 1;
    check(operand_count >= 2, "a loop has no condition");
    aten::Node node{.op = "prim::Loop", .operands = pop(operand_count)};
    pop(1);  // The counter.
    node.blocks.push_back(emitter_.block([&] {
      Operands parameters(operand_count - 1);
      for (aten::Operand& parameter : parameters) parameter = emitter_.parameter();
      return top(run_block(parameters, end - 1), operand_count - 1);
    }));
    check(take_jump() == start, "a loop does not jump back to its start");
    add(std::move(node), operand_count - 2);
  }

  const Bytecode& code_;
  Model& model_;
  aten::Function function_;
  Emitter emitter_;
  std::unordered_map<int64_t, aten::Operand> registers_;
  std::vector<int64_t> stored_;  // The registers, in the order that they got their values.
  int64_t next_ = 0;
  int64_t results_ = 0;
  int depth_ = 0;
  // Of the block being run.
  Operands stack_;
  int64_t end_ = std::numeric_limits<int64_t>::max();
};

}  // namespace

aten::Function decompile(const Bytecode& code, Model& model) { return Decompiler(code, model).run(); }

}  // namespace torchport::mobile
