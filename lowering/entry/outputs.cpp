#include "lowering/entry/outputs.h"

#include "lowering/evaluator/growing_list.h"
#include "lowering/evaluator/view.h"

namespace torchport {
namespace {

constexpr int kDeepestResult = 32;
constexpr size_t kMostOutputs = 100'000;

struct Flattener {
  const Model& model;
  const Dispatcher& dispatcher;
  std::vector<Output>& outputs;
  size_t visited = 0;

  void add(const Value& value, const std::string& name, int depth) {
    require(depth < kDeepestResult && ++visited < kMostOutputs,
            "the model's result is nested too deep, or has too many parts");
    require_known(value);
    if (value.is<None>()) return;
    if (const auto* cell = value.get_if<Cell*>()) {
      if (const auto* list = (*cell)->contents.whole.get_if<const GrowingList*>();
          list != nullptr && !is_complex((*list)->data.dtype()))
        return outputs.push_back({name, (*list)->data, *list});
      const std::vector<Value>& items = (*cell)->items();
      for (size_t i = 0; i < items.size(); ++i) add(items[i], name_of_item(**cell, i, name), depth + 1);
      return;
    }
    require(value.is<View*>() || value.is_number(), "the model returns {}, and only tensors and numbers can be outputs",
            describe(value));
    const DType dtype = from_value<Tensor>(value).dtype();
    if (is_complex(dtype))
      throw Error("the model returns a complex tensor, which runtimes cannot")
          .help("return `torch.view_as_real` of it");
    outputs.push_back(
        {name, from_value<Tensor>(is_quantized(dtype) ? dispatcher.call({"aten::dequantize", "", {{value}}}) : value)});
  }

  std::string name_of_item(const Cell& cell, size_t place, const std::string& outer) const {
    std::string own;
    const auto type = model.classes.find(cell.class_name);
    if (place < cell.contents.keys.size() && cell.contents.keys[place].is<std::string_view>())
      own = from_value<std::string>(cell.contents.keys[place]);
    else if (type != model.classes.end() && place < type->second.fields.size()) own = type->second.fields[place].name;
    if (outer.empty()) return own;
    return outer + "." + (own.empty() ? std::to_string(place) : own);
  }
};

}  // namespace

void add_outputs(const Model& model, Evaluator& evaluator, const Value& value, const std::string& name,
                 std::vector<Output>& outputs) {
  try {
    Flattener{model, evaluator.dispatcher(), outputs}.add(value, name, 0);
  } catch (const LostValueUsed& used) {
    evaluator.report(*used.lost);
    if (evaluator.diagnostics.empty())
      evaluator.diagnostics.push_back({"a result of the model could not be worked out"});
  } catch (const Error& error) {
    evaluator.diagnostics.push_back(error.diagnostics[0]);
  }
}

}  // namespace torchport
