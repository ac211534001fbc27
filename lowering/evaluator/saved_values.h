// Brings what a file holds into the evaluator's memory.
#pragma once

#include <map>
#include <unordered_map>

#include "graph/model.h"
#include "lowering/evaluator/value.h"

namespace torchport {

class SavedValues {
 public:
  /// Gives an object its attributes by running its `__setstate__`.
  using Restorer = std::function<void(const aten::Function& setstate, Cell* object, const Value& state)>;

  SavedValues(const Model& model, Restorer restore) : model_(model), restore_(std::move(restore)) {}

  /// The root module, with everything in it named by its path.
  Value root();
  /// An operand or a default. Lists and dicts are new each time, but tensors and objects are the model's own.
  Value literal(const Datum& datum);
  /// Members are unique, so that they can be compared as references.
  Value enum_member(std::string_view class_name, std::string_view name);

 private:
  using Made = std::unordered_map<const void*, Cell*>;
  Value load(const Datum& datum, Made& containers, int depth);
  Value load_object(const Instance& instance, Made& containers, int depth);
  View* load_tensor(const TensorData& data);

  const Model& model_;
  Restorer restore_;
  Made objects_;
  std::unordered_map<const Storage*, std::map<Ints, View*>> views_;
  std::map<std::pair<std::string_view, std::string_view>, Cell*> enum_members_;
  int64_t constant_count_ = 0;
};

}  // namespace torchport
