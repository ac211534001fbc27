// Decides what the inputs of the converted model are.
//
// A method's arguments may be tuples, lists and dicts of tensors and numbers. Each of those leaves is one input, unless
// the user fixed it or left it to its default. Its type comes from `--input`, from the file, or failing both from use.
#pragma once

#include "lowering/evaluator/evaluator.h"
#include "lowering/lower.h"

namespace torchport {

struct Signature {
  struct Input {
    std::string name;
    std::optional<TensorType> type;
    std::optional<TensorType> example;  // What a trace was made with.
    std::optional<DType> number;        // Set if the method takes it as a Python number.
    std::optional<Size> symbol;         // What an exported program's guards call that number.
  };

  /// An argument, or a part of one.
  struct Part {
    enum class Kind : uint8_t { kInput, kFixed, kContainer };
    Kind kind = Kind::kInput;
    size_t input = 0;
    Datum fixed;
    Cell::Kind container = Cell::Kind::kTuple;
    std::string_view class_name;
    std::vector<std::string> keys;
    std::vector<Part> parts;
  };

  std::vector<Part> arguments;
  std::vector<Input> inputs;
  std::vector<Condition> guards;
  std::shared_ptr<Heap> heap = std::make_shared<Heap>();  // For fixed values.

  /// The arguments for a call, given a value for each input.
  std::vector<Argument> arguments_from(const std::vector<Value>& values, Evaluator& evaluator) const;
  /// Replaces symbols in the types and guards.
  void substitute(const std::function<Size(const Size&)>& replace);
};

/// The keys that the code reads from a dict argument, in order.
using KeyFinder = std::function<std::vector<std::string>(std::string_view parameter)>;

Signature make_signature(const Model& model, const aten::Function& method, const LoweringOptions& options,
                         const KeyFinder& find_keys);

/// The method's parameters without `self`.
std::span<const aten::Parameter> arguments_of(const Model& model, const aten::Function& method);

}  // namespace torchport
